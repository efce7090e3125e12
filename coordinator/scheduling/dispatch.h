#pragma once

#include "coordinator/scheduling/context.h"

namespace tunefarm {

// Leases the member a job that suits its claim: a queued one, or else a new shard of an open search. Jobs are made
// only here, on demand, so a search spreads over however many workers ask. With nothing else to do, a device gets a
// copy of a straggler.
std::optional<message::Job> dispatch(const Context& context, Member& member, const message::Claim& claim);

}  // namespace tunefarm
