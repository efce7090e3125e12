#include "common/base/statistics.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

namespace tunefarm {
namespace {

// Student's t for 99% confidence in each of `rivals` figures at once, by Prescott's approximation. It needs `freedom`
// of at least 3.
double students_t(double freedom, std::size_t rivals) {
  const double z_squared = 2.576 * 2.576 + 2 * std::log(static_cast<double>(rivals));
  return std::sqrt(freedom * std::expm1(z_squared * (freedom - 1.5) / ((freedom - 1) * (freedom - 1))));
}

// The median of one value for each round. `expected_scatter` is what noise within a round gives a value's logarithm; it
// keeps a few rounds that agree by chance from passing for certainty.
Ratio median_of_rounds(std::vector<double> values, double expected_scatter, std::size_t rivals) {
  // A cap that keeps exp() of a margin, or of a sum of margins, finite.
  constexpr double widest_margin = 20;
  std::ranges::sort(values);
  const std::size_t count = values.size();
  const double middle = std::sqrt(values.at((count - 1) / 2) * values[count / 2]);
  // Tukey and McLaughlin's standard error, in which the outer fifths count as the values next to them.
  const std::size_t outer = count / 5;
  const auto inner = static_cast<double>(count - 2 * outer);
  double squares = 0;
  for (const double value : values) {
    squares += std::pow(std::log(std::clamp(value, values[outer], values[count - 1 - outer]) / middle), 2);
  }
  const double error = count == 1 ? 0 : std::sqrt(squares / (inner * (inner - 1)));
  const double margin = std::max(error, expected_scatter / inner) * students_t(std::max(inner - 1, 3.0), rivals);
  return {middle, error, std::min(margin, widest_margin), static_cast<int>(count)};
}

// Gives each round one time, and tracks how much of such a time's scatter is due to noise within the round.
class RoundTimer {
 public:
  Millis time(std::span<const Millis> round) {
    const Estimate found = estimate(round);
    meter_.add(found);
    fewest_ = std::min(fewest_, round.size());
    return found.time;
  }
  [[nodiscard]] double scatter() const { return meter_.noise() / std::sqrt(static_cast<double>(fewest_)); }

 private:
  NoiseMeter meter_;
  std::size_t fewest_ = SIZE_MAX;
};

}  // namespace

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

SamplesByRound by_round(std::span<const Millis> samples, std::span<const int> counts) {
  SamplesByRound rounds;
  if (counts.empty()) rounds.emplace_back(samples.begin(), samples.end());
  for (auto start = samples.begin(); const int count : counts) {
    rounds.emplace_back(start, start + count);
    start += count;
  }
  return rounds;
}

Ratio paired_ratio(const SamplesByRound& over, const SamplesByRound& under, std::size_t rivals) {
  RoundTimer timer;
  std::vector<double> ratios;
  for (std::size_t round = 0; round < std::min(over.size(), under.size()); ++round) {
    // The first of each, because a round's later samples are better warmed up.
    const std::size_t count = std::min(over[round].size(), under[round].size());
    if (count == 0) continue;
    const Millis time = timer.time(std::span{over[round]}.first(count));
    ratios.push_back(time / timer.time(std::span{under[round]}.first(count)));
  }
  return median_of_rounds(std::move(ratios), std::numbers::sqrt2 * timer.scatter(), rivals);
}

Ratio paired_ratio(std::span<const Millis> over, std::span<const Millis> under, std::size_t rounds) {
  rounds = std::min({rounds, over.size(), under.size()});
  const auto evenly = [&](std::span<const Millis> samples) {
    const std::size_t each = samples.size() / rounds;
    return by_round(samples.first(each * rounds), std::vector(rounds, static_cast<int>(each)));
  };
  return paired_ratio(evenly(over), evenly(under));
}

double margin_of_time(const SamplesByRound& samples, std::size_t rivals) {
  RoundTimer timer;
  std::vector<double> times;
  for (const std::vector<Millis>& round : samples) {
    if (!round.empty()) times.push_back(timer.time(round).count());
  }
  return median_of_rounds(std::move(times), timer.scatter(), rivals).margin;
}

SpeedUp speed_up(Millis before, Millis after, std::optional<double> margin) {
  const double ratio = before / after;
  if (!margin) return {ratio, std::nullopt};
  if (ratio < 1) return {ratio, ratio * std::expm1(*margin)};
  if (std::log(ratio) > *margin) return {ratio, ratio * -std::expm1(-*margin)};
  return {1, std::expm1(std::log(ratio) + *margin)};
}

void NoiseMeter::add(const Estimate& estimate) {
  freedom_ += estimate.samples - 1;
  squares_ += estimate.squares;
}

double NoiseMeter::noise() const { return std::sqrt(squares_ / freedom_); }

}  // namespace tunefarm
