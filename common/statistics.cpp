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
  const std::size_t middle = (sorted.size() - 1) / 2;
  const std::size_t reach = sorted.size() < 9 ? 0 : sorted.size() / 4;
  Estimate total;
  for (const Millis sample : sorted) {
    if (sample <= band * sorted[middle + reach] && band * sample >= sorted[middle - reach])
      total = pool(total, {sample, 1});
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

Ratio paired_ratio(std::span<const Millis> over, std::span<const Millis> under, std::size_t rounds) {
  rounds = std::min({rounds, over.size(), under.size()});
  const auto time_in = [&](std::span<const Millis> samples, std::size_t round) {
    const std::size_t each = samples.size() / rounds;
    return estimate(samples.subspan(round * each, each)).time;
  };
  const auto middle = [](std::vector<double> values) {
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
  };
  std::vector<double> gaps;
  for (std::size_t round = 0; round < rounds; ++round)
    gaps.push_back(std::log(time_in(over, round) / time_in(under, round)));
  const double gap = middle(gaps);
  for (double& each : gaps) each = std::abs(each - gap);
  // For normal noise: from the median distance to the standard deviation, and from that to a median's error.
  return {std::exp(gap), 1.48 * middle(gaps) * 1.25 / std::sqrt(static_cast<double>(rounds))};
}

void NoiseMeter::add(const Estimate& estimate) {
  freedom_ += estimate.samples - 1;
  squares_ += estimate.squares;
}

double NoiseMeter::noise() const { return std::sqrt(squares_ / freedom_); }

}  // namespace tunefarm
