#pragma once

#include "coordinator/scheduling/context.h"
#include "coordinator/store/jobs.h"

// Holds each worker's results against its own earlier ones and the other workers', and quarantines it if they cannot be
// true. A quarantine takes back the worker's jobs, voids its trials, queues them again, and empties the cache of
// searches.
namespace tunefarm {

// One of a report's trials, after it was stored.
struct Evidence {
  SearchId search{};
  Observation observation;
  std::optional<Pace> pace;
};

// True if any worker was quarantined.
[[nodiscard]] bool examine(const Context& context, Member& member, const store::Job& job,
                           const std::vector<Evidence>& evidence);

// Counts a job that the worker spoilt. True if that was one too many, and another worker can take over.
bool strike(const Context& context, Member& member, const store::Job& job, const std::string& what);

}  // namespace tunefarm
