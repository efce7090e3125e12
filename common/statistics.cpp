#include "common/statistics.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace tunefarm {

Millis median(std::span<const Millis> samples) {
  std::vector<Millis> sorted{samples.begin(), samples.end()};
  std::ranges::sort(sorted);
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

bool has_settled(std::span<const Millis> warm_up_runs) {
  if (warm_up_runs.size() < 2) return false;
  return warm_up_runs.back() >= 0.98 * std::ranges::min(warm_up_runs.first(warm_up_runs.size() - 1));
}

double Estimate::error(double noise) const { return noise / std::sqrt(samples); }

Estimate estimate(std::span<const Millis> samples) {
  constexpr double band = 1.4;
  std::vector<Millis> sorted{samples.begin(), samples.end()};
  std::ranges::sort(sorted);
  // The lower of two, because a disturbance adds time.
  const Millis middle = sorted[(sorted.size() - 1) / 2];
  Estimate total;
  for (const Millis sample : sorted) {
    if (sample <= band * middle && band * sample >= middle) total = pool(total, {sample, 1});
  }
  return total;
}

Estimate pool(const Estimate& one, const Estimate& other) {
  if (one.samples == 0 || other.samples == 0) return one.samples == 0 ? other : one;
  const double share = static_cast<double>(other.samples) / (one.samples + other.samples);
  const double gap = std::log(other.time / one.time);
  return {one.time * std::exp(share * gap), one.samples + other.samples,
          one.squares + other.squares + one.samples * share * gap * gap};
}

double lag(const Estimate& one, const Estimate& other, double noise, double slack) {
  return std::log(one.time / ((1 + slack) * other.time)) / std::hypot(one.error(noise), other.error(noise));
}

bool differ(const Estimate& one, const Estimate& other, double noise) { return std::abs(lag(one, other, noise)) > 3.5; }

void NoiseMeter::add(const Estimate& estimate) {
  freedom_ += estimate.samples - 1;
  squares_ += estimate.squares;
}

double NoiseMeter::noise() const { return std::sqrt(squares_ / freedom_); }

}  // namespace tunefarm
