#pragma once

#include "cli/table.h"
#include "coordinator/store/sql.h"

namespace tunefarm {

// The quarantines in force.
Table quarantine_table(sql::Transaction& tx);

}  // namespace tunefarm
