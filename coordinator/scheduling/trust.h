#pragma once

#include "coordinator/scheduling/context.h"
#include "coordinator/store/jobs.h"

// Checks each worker's results against its own earlier ones and those of other workers, and quarantines it if they
// cannot be true. A quarantine takes back its jobs, voids and requeues its trials, and empties the search cache. A lone
// worker with nothing in the store to contradict it is believed.
namespace tunefarm {

// One of a report's trials, after it was stored.
struct StoredResult {
  SearchId search{};
  Observation observation;
  std::optional<AnchorCheck> anchor_check;
};

// True if any worker was quarantined.
[[nodiscard]] bool cross_check(const Context& context, Member& member, const store::Job& job,
                               const std::vector<StoredResult>& results);

// Counts a bad job against the worker. True if that got it quarantined, which needs another worker to take over.
bool add_strike(const Context& context, Member& member, const store::Job& job, const std::string& what);

}  // namespace tunefarm
