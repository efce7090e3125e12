#pragma once

#include "client/export.h"

namespace tunefarm::client {

// Writes a T4 file for each of the campaign's searches that has trials, and returns their paths. Throws InputError if
// the request names no campaign.
std::vector<fs::path> export_t4(sql::Transaction& tx, const ExportRequest& request);

}  // namespace tunefarm::client
