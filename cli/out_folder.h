#pragma once

#include "common/files.h"
#include "coordinator/store/campaigns.h"

// Writing results into the folder that --out names.
namespace tunefarm {

enum class ExportFormat { native, miopen, t4 };
constexpr auto enum_names(ExportFormat /*tag*/) { return names("native", "miopen", "t4"); }

// Creates it. Throws InputError if it cannot be written, so call this before any long work.
void prepare_out_folder(const fs::path& folder, std::string_view option = "--out");

// "hsaco", "cubin" or "so".
std::string_view code_object_ending(Backend backend);

struct ExportRequest {
  store::Only campaign;  // Otherwise all current records.
  fs::path folder;
  ExportFormat format = ExportFormat::native;
  std::vector<std::string> tags;
  bool allow_unverified = false;  // Otherwise such records are left out, with a warning.
};

// Writes the records; for a compile-only campaign, its code objects and their index. Returns the system DB files, or
// the index. The format t4 has the trials in place of the records.
std::vector<fs::path> export_results(sql::Transaction& tx, const ExportRequest& request);

}  // namespace tunefarm
