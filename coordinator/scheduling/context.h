#pragma once

#include "coordinator/scheduling/cache.h"
#include "coordinator/scheduling/readings.h"
#include "coordinator/scheduling/roster.h"

namespace tunefarm {

// What each of the coordinator's activities works with, for the length of one transaction.
struct Context {
  sql::Transaction& tx;
  Readings& readings;
  Cache& cache;
  Roster& roster;
  Thinkers& thinkers;
  store::Only only;
  Millis lease_term;
  bool verbose;
};

}  // namespace tunefarm
