#pragma once

#include <cstdint>
#include <optional>

#include "common/base/time.h"
#include "common/domain/miopen.h"

// How large a job is, who has time for it, and what becomes of one that is late or keeps failing.
namespace tunefarm {

// The workers' time that one search has taken.
struct Costs {
  struct Tally {
    std::int64_t count = 0;
    Millis sum{};

    void add(Millis spent) {
      ++count;
      sum += spent;
    }
    [[nodiscard]] Millis mean() const { return count == 0 ? Millis{0} : sum / static_cast<double>(count); }
  };
  Tally trials;
  Tally anchors;
  Tally compiles;  // Of configs that were left for another job to measure.

  // The mean time to measure or to compile a config, whichever is longer. Nothing before the first result.
  [[nodiscard]] std::optional<Millis> for_each_config() const;
};

inline constexpr std::size_t usual_job_size = 8;

// Configs for about five seconds of work, or for four times the anchor's if that is more. It grows no faster than the
// number of trials, up to 64.
std::size_t full_job_size(const Costs& costs);

// Near the end jobs shrink, so that every consumer has some.
std::size_t job_size(std::uint64_t remaining, std::size_t consumers, std::size_t full = usual_job_size);

// The time that a worker must have left, with a margin. While the cost is unknown, any worker may try one config.
Millis time_for_configs(std::size_t count, const Costs& costs);
// The most configs that take no longer than that. It may be 0.
std::size_t configs_within(std::optional<Millis> time_left, const Costs& costs);

// The time that MIOpen's search needs, since it is lost unless it finishes. `longest_attempt` is the longest that it
// has run without finishing.
Millis time_for_library_search(const MiopenLimits& limits, std::optional<Millis> longest_attempt);

// How long after its lease a job is a straggler.
Millis straggler_timeout(std::size_t configs, const Costs& costs);

inline constexpr std::int64_t suspect_failures = 2;
inline constexpr std::int64_t most_failures = 5;

// How long a worker gets no job after failing this many in a row. A broken node fails at once and is always free, so it
// would otherwise take every job.
Millis backoff_after(int faults);

enum class FailureAction {
  requeue,
  divide,  // Into a job for each config, to isolate the bad one. The parts keep the count of failures.
  set_aside
};
// `failures` includes the latest. `parts` is how many jobs it could become.
FailureAction action_after(std::int64_t failures, std::size_t parts);

// Whether so many of a search's jobs were set aside that it should stop, as when its anchor kills every worker.
bool should_fail_search(std::int64_t set_aside, std::int64_t passed);

}  // namespace tunefarm
