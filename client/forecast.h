#pragma once

#include <set>

#include "client/follow.h"
#include "client/store.h"
#include "spec/campaign/campaign.h"

namespace tunefarm::client {

// For a solver that the store has never seen: one compile, one check and a few timed runs.
inline constexpr Millis assumed_config_cost = std::chrono::seconds{1};

struct Forecast {
  std::vector<std::string> targets;
  std::int64_t problems_without_solver = 0;  // Once for each target.
  std::int64_t searches = 0;
  std::int64_t searches_with_history = 0;
  std::int64_t searches_with_pilot = 0;
  std::int64_t configs = 0;
  std::set<std::string> why_fewer;  // Empty if `configs` is exact.
  Millis time{};
  Millis least_time{};  // Which no budget can cut, as far as costs are known.
};

struct ThisMachine {
  const MachineOptions& options;
  Observer& observer;  // Of the pilot.
};

// How much work the campaign would be. It only reads the store, and does without one that does not exist. With a
// machine, the targets are its devices', and not the store's workers', and a pilot stands in for missing history.
Forecast forecast_campaign(const Campaign& campaign, const StoreOptions& store, const ThisMachine* machine = nullptr);

}  // namespace tunefarm::client
