#pragma once

#include "client/follow.h"
#include "client/store.h"

// Trying a few configs, to learn what a campaign's configs cost on this machine.
namespace tunefarm::client {

// The caller's observer should cancel a pilot after this long. What it has measured by then still counts.
inline constexpr Millis longest_pilot = std::chrono::minutes{1};

// A small campaign of these solvers, with a problem for each. Nothing if none of them has a search on the target.
std::optional<Campaign> pilot_of(const Campaign& campaign, std::span<const std::shared_ptr<const Solver>> solvers,
                                 const Target& target);

// Runs it in a store of its own, which `read` gets before it is removed. Failed searches are logged.
void run_pilot(const Campaign& pilot, const LocalPlan& plan, Observer& observer,
               const std::function<void(sql::Transaction&)>& read);

}  // namespace tunefarm::client
