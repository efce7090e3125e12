#pragma once

#include "common/base/files.h"
#include "coordinator/store/imports.h"
#include "miopen/files/installation.h"

// Writing results into a folder.
namespace tunefarm::client {

enum class ExportFormat { native, miopen, t4, vllm, sglang };
constexpr auto enum_names(ExportFormat /*tag*/) { return names("native", "miopen", "t4", "vllm", "sglang"); }

// Creates it. Throws InputError if it cannot be written, so call this before any long work.
void prepare_out_folder(const fs::path& folder, std::string_view option = "--out");

// Copies a file that is about to lose something into the folder `replaced` beside it. Returns the copy.
fs::path keep_aside(const fs::path& file);

struct ExportRequest {
  store::RecordScope scope;
  fs::path folder;
  std::optional<ExportFormat> format;  // Otherwise MIOpen's or a server's for their records, and else native.
  std::vector<std::string> tags;
  bool allow_unverified = false;  // Otherwise such records are left out, with a warning.
  // These two are for MIOpen's format.
  std::optional<miopen::Installation> base;
  std::optional<std::string> base_name;
  std::optional<std::string> device_name;  // For a server's format.
};

// The options that say how `export` and `run` write.
struct ExportOptions {
  std::optional<std::string> base;
  std::optional<std::string> base_name;
  std::optional<std::string> device_name;
  bool allow_unverified = false;

  // Creates the folder. Throws InputError for whatever can be known to be wrong, so call this before any long work.
  [[nodiscard]] ExportRequest prepare(const fs::path& folder) const;
};

// Writes the records; for a compile-only campaign, its code objects and their index. Returns the system DB files, or
// the index. The format t4 has the trials in place of the records.
std::vector<fs::path> export_results(sql::Transaction& tx, const ExportRequest& request);

}  // namespace tunefarm::client
