#pragma once

#include "coordinator/cache.h"
#include "coordinator/roster.h"

namespace tunefarm {

// What each of the coordinator's activities works with, for the length of one transaction.
struct Context {
  sql::Transaction& tx;
  Cache& cache;
  Roster& roster;
  Thinkers& thinkers;
  store::Only only;
  Millis lease_term;
};

}  // namespace tunefarm
