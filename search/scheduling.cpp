#include "search/scheduling.h"

#include <algorithm>

namespace tunefarm {
namespace {

using namespace std::chrono_literals;

// Configs differ, and so do devices.
constexpr double time_margin = 2;
constexpr Millis unknown_cost = 5s;

Millis expected_time(std::size_t count, Millis each, const Costs& costs) {
  return static_cast<double>(count) * each + costs.anchors.mean();
}

}  // namespace

std::optional<Millis> Costs::for_each_config() const {
  if (trials.count + compiles.count == 0) return std::nullopt;
  return std::max({trials.mean(), compiles.mean(), Millis{0.001}});
}

std::size_t full_job_size(const Costs& costs) {
  constexpr std::int64_t largest = 64;
  const std::optional<Millis> each = costs.for_each_config();
  if (!each) return usual_job_size;
  const Millis work = std::max<Millis>(5s, 4 * costs.anchors.mean());
  const auto most = std::clamp<std::int64_t>(costs.trials.count, usual_job_size, largest);
  return static_cast<std::size_t>(std::clamp(work / *each, 1.0, static_cast<double>(most)));
}

std::size_t job_size(std::uint64_t remaining, std::size_t consumers, std::size_t full) {
  return std::clamp<std::uint64_t>(remaining / (2 * std::max<std::size_t>(consumers, 1)), 1, full);
}

Millis time_for_configs(std::size_t count, const Costs& costs) {
  const std::optional<Millis> each = costs.for_each_config();
  return time_margin * (each ? expected_time(count, *each, costs) : static_cast<double>(count - 1) * unknown_cost);
}

std::size_t configs_within(std::optional<Millis> time_left, const Costs& costs) {
  if (!time_left) return SIZE_MAX;
  const std::optional<Millis> each = costs.for_each_config();
  const Millis usable = *time_left / time_margin;
  const double count = each ? (usable - costs.anchors.mean()) / *each : usable / unknown_cost + 1;
  return static_cast<std::size_t>(std::clamp(count, 0.0, 1e9));
}

Millis time_for_library_search(const MiopenLimits& limits, std::optional<Millis> longest_attempt) {
  // MIOpen looks at the clock only between configs, and the default and the winner are run besides.
  const Millis bound = limits.time ? Millis{1.25 * *limits.time + 1min} : Millis::max();
  if (limits.time && !limits.configs) return bound;
  // MIOpen gives no estimate, so this is a guess. It is raised each time that a worker runs out of time.
  const Millis guess =
      std::min<Millis>(2h, 1min + static_cast<double>(limits.configs.value_or(INT64_MAX)) * Millis{10s});
  return std::min(bound, std::max(guess, 1.5 * longest_attempt.value_or(0s)));
}

Millis straggler_timeout(std::size_t configs, const Costs& costs) {
  return 3s + time_margin * expected_time(configs, costs.for_each_config().value_or(unknown_cost), costs);
}

Millis backoff_after(int faults) { return faults < 2 ? 0s : std::min<Millis>(5min, 1s * (1 << std::min(faults, 10))); }

FailureAction action_after(std::int64_t failures, std::size_t parts) {
  if (failures >= suspect_failures && parts > 1) return FailureAction::divide;
  return failures >= most_failures ? FailureAction::set_aside : FailureAction::requeue;
}

bool should_fail_search(std::int64_t set_aside, std::int64_t passed) { return set_aside >= (passed == 0 ? 3 : 16); }

}  // namespace tunefarm
