#pragma once

#include "cli/out_folder.h"
#include "coordinator/store/results.h"

namespace tunefarm {

// Writes MIOpen's system DBs for each target: `records`, over the request's imported ones, over its base. Ends by
// logging how to make MIOpen use them. Returns the files that it made; the base's others are copied.
std::vector<fs::path> export_miopen(sql::Transaction& tx, const ExportRequest& request,
                                    const std::vector<store::StoredRecord>& records);

}  // namespace tunefarm
