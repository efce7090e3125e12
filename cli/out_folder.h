#pragma once

#include "common/files.h"
#include "coordinator/store/campaigns.h"

// Writing results into the folder that --out names.
namespace tunefarm {

enum class ExportFormat { native, miopen };
constexpr auto enum_names(ExportFormat /*tag*/) { return names("native", "miopen"); }

// Creates it. Throws InputError if it cannot be written, so call this before any long work.
void prepare_out_folder(const fs::path& folder);

// Writes one campaign's records, or else all current ones; for a compile-only campaign, its code objects and their
// index. Returns the system DB files, or the index.
std::vector<fs::path> export_results(sql::Transaction& tx, store::Only campaign, ExportFormat format,
                                     const fs::path& folder);

}  // namespace tunefarm
