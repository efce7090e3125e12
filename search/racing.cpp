#include "search/racing.h"

#include <cmath>
#include <numeric>

namespace tunefarm {
namespace {

constexpr double miopen_margin = 1.05;

// In standard errors. It can be narrow, because a config that gives up early may still be nominated for the finals.
constexpr double racing_margin = 1;

// Samples that add up to this long have averaged out most noise, if there are enough to outvote a disturbed one.
constexpr Millis sampling_time{500};
constexpr std::size_t samples_to_outvote = 3;

Millis sum(std::span<const Millis> samples) { return std::accumulate(samples.begin(), samples.end(), Millis{0}); }

}  // namespace

bool needs_another_sample(std::span<const Millis> samples, const Race& race) {
  if (samples.empty()) return true;
  if (std::ssize(samples) >= race.most_samples) return false;
  if (!race.best) return true;
  if (race.rule == Racing::miopen) return samples[0] < miopen_margin * *race.best;
  if (samples.size() >= samples_to_outvote && sum(samples) >= sampling_time) return false;
  const Estimate so_far = estimate(samples);
  return so_far.time <= std::exp(racing_margin * so_far.error(race.noise)) * *race.best;
}

Millis time_of(std::span<const Millis> samples, Racing rule) {
  return rule == Racing::miopen ? sum(samples) / static_cast<double>(samples.size()) : estimate(samples).time;
}

}  // namespace tunefarm
