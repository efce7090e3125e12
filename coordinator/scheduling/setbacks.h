#pragma once

#include "coordinator/scheduling/context.h"
#include "coordinator/store/jobs.h"

// Work that went wrong, and how it comes back.
namespace tunefarm {

// Counts a failure against the leased job, and queues it again, divides it or sets it aside. Its search goes on without
// it unless that is a lost cause. It may forget the searches' cache entries.
void retry(const Context& context, const store::Job& job, store::Setback setback, const std::string& reason);

// The member could not do the job. That is held against the job only if the member was known to be sound, or no other
// is: else a few broken nodes, which are always free, would use up every job's attempts.
void take_fault(const Context& context, Member& member, const store::Job& job, const std::string& reason);
void note_finish(sql::Transaction& tx, Member& member);

// Does the next part of what `tunefarm retry` has asked for. False if there was none.
bool revive_some_searches(const Context& context);

}  // namespace tunefarm
