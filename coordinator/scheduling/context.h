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

  [[nodiscard]] ActiveSearch& search(SearchId id) const { return cache.search(tx, id); }
  // The search of the job's first config.
  [[nodiscard]] ActiveSearch& search(const store::Job& job) const { return search(job.candidates.front().search); }
  [[nodiscard]] const Target& target(TargetId id) const { return cache.target(tx, id); }
};

}  // namespace tunefarm
