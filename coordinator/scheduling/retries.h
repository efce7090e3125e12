#pragma once

#include "coordinator/scheduling/context.h"
#include "coordinator/store/jobs.h"

// What happens to jobs and searches that fail.
namespace tunefarm {

// Counts a failure against the leased job, and requeues it, divides it or sets it aside. The search fails only if too
// many of its jobs are set aside. It may drop the searches' cache entries.
void retry(const Context& context, const store::Job& job, store::RequeueReason cause, const std::string& reason);

// The member could not do the job. That counts against the job only if the member was healthy until now, or no other
// is. Otherwise a few broken nodes, which are always free, would use up every job's attempts.
void handle_worker_fault(const Context& context, Member& member, const store::Job& job, const std::string& reason);

// Does the next part of what `tunefarm retry` has asked for. False if there was none.
bool retry_some_searches(const Context& context);

}  // namespace tunefarm
