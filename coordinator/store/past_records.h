#pragma once

#include "coordinator/store/campaigns.h"
#include "miopen/files/export_merger.h"

namespace tunefarm::store {

// Every record of MIOpen's solvers that an export may ever have written, oldest first.
std::map<TargetId, std::vector<miopen::PastRecord>> get_past_miopen_records(sql::Transaction& tx);

}  // namespace tunefarm::store
