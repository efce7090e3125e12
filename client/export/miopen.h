#pragma once

#include "client/export.h"
#include "coordinator/store/results.h"

namespace tunefarm::client {

// Throws the InputError that an export of these targets' records would meet in its folder or its base.
void check_miopen_export(const ExportRequest& request, const std::vector<Target>& targets);

// Writes MIOpen's system DBs for each target: `records`, over the request's imported ones, over what the folder has,
// over the base. Ends by logging how to make MIOpen use them. Returns the files that got something new.
std::vector<fs::path> export_miopen(sql::Transaction& tx, const ExportRequest& request,
                                    const std::vector<store::StoredRecord>& records);

}  // namespace tunefarm::client
