#include "common/racing.h"

#include <cmath>
#include <numeric>

#include "common/statistics.h"

namespace tunefarm {
namespace {

constexpr double miopen_margin = 1.05;

// In standard errors. It can be narrow, because a config that gives up early may still be nominated for the finals.
constexpr double racing_margin = 1.5;

// Runs that fill this much time have averaged out most of what more samples would.
constexpr Millis sampling_time{500};

Millis sum(std::span<const Millis> samples) { return std::accumulate(samples.begin(), samples.end(), Millis{0}); }

}  // namespace

bool needs_another_sample(std::span<const Millis> samples, const Race& race) {
  if (samples.empty()) return true;
  if (std::ssize(samples) >= race.most_samples) return false;
  if (race.rule == Racing::miopen) return !race.best || samples[0] < miopen_margin * *race.best;
  if (sum(samples) >= sampling_time) return false;
  const double error = race.noise / std::sqrt(static_cast<double>(samples.size()));
  return !race.best || time_of(samples) <= std::exp(racing_margin * error) * *race.best;
}

Millis time_of(std::span<const Millis> samples, Racing rule) {
  return rule == Racing::miopen ? sum(samples) / static_cast<double>(samples.size()) : median(samples);
}

}  // namespace tunefarm
