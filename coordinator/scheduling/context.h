#pragma once

#include "coordinator/scheduling/cache.h"
#include "coordinator/scheduling/read_cache.h"
#include "coordinator/scheduling/roster.h"

namespace tunefarm {

// The coordinator's state, for the length of one transaction.
struct Context {
  sql::Transaction& tx;
  ReadCache& reads;
  Cache& cache;
  Roster& roster;
  ModelThreads& model_threads;
  store::Only only;
  Millis lease_term;
  bool verbose;

  [[nodiscard]] ActiveSearch& search(SearchId id) const { return cache.search(tx, id); }
  // The search of the job's first config.
  [[nodiscard]] ActiveSearch& search(const store::Job& job) const { return search(job.candidates.front().search); }
  [[nodiscard]] const Target& target(TargetId id) const { return cache.target(tx, id); }
};

}  // namespace tunefarm
