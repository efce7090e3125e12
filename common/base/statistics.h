#pragma once

#include <optional>
#include <span>
#include <vector>

#include "common/base/time.h"

namespace tunefarm {

// `samples` must not be empty.
Millis median(std::span<const Millis> samples);

// True once further warm-up runs would change nothing: the last is no more than 2% faster than the best before it.
bool has_settled(std::span<const Millis> warm_up_runs);

// What some samples of one config say about its time. Noise is taken to be a factor, so all of it works on logarithms.
struct Estimate {
  Millis time{};
  int samples = 0;     // Without the outliers.
  double squares = 0;  // The sum of the squares of log(sample / time).

  // Standard error of the time's logarithm.
  [[nodiscard]] double error(double noise) const;
};

// The geometric mean of the samples that lie within a factor of 1.4 of the median. From 9 samples on, the band extends
// from the quartiles instead, so that a device with two speeds counts with both. This resists a disturbed run as well
// as the median does, and needs a third fewer samples. `samples` must not be empty.
Estimate estimate(std::span<const Millis> samples);

// As if the samples of both had been taken together. Either may have none.
Estimate pool(const Estimate& one, const Estimate& other);

// By how many standard errors `one` is slower than `other`, after allowing it to be slower by the share `slack`.
double lag(const Estimate& one, const Estimate& other, double noise, double slack = 0);

// Whether chance cannot explain the gap between two estimates of the same config.
bool differ(const Estimate& one, const Estimate& other, double noise);

// A config's samples in each round in which it took turns with others. A round that it sat out is empty. Samples of one
// round share the device's state, so only the scatter between rounds says how sure a figure is.
using SamplesByRound = std::vector<std::vector<Millis>>;

// `counts` must add up to the number of samples, or be empty for one round.
SamplesByRound by_round(std::span<const Millis> samples, std::span<const int> counts);

// A margin is half the width of the 99% confidence interval of a figure's logarithm.
struct Ratio {
  double value = 1;
  double error = 0;  // Standard error of its logarithm.
  double margin = 0;
  int rounds = 0;  // How many went into it.
};

// The median ratio of two configs' times in the rounds that both ran, of which there must be one. Each round is
// compared by itself and by equally many samples, so a device that changes speed favours neither. If `under` was picked
// as the fastest of several `rivals`, the margin allows for its luck.
Ratio paired_ratio(const SamplesByRound& over, const SamplesByRound& under, std::size_t rivals = 1);

// The same for `rounds` rounds of equally many samples each. Neither may be empty.
Ratio paired_ratio(std::span<const Millis> over, std::span<const Millis> under, std::size_t rounds);

// The margin of one config's time, for comparing it with a time from other rounds. There must be a sample.
double margin_of_time(const SamplesByRound& samples, std::size_t rivals = 1);

// What users are shown. The SQL functions `speed_up` and `speed_up_uncertainty` do the same for the views.
struct SpeedUp {
  double value = 1;
  // The distance to the end of the confidence interval: to the end nearer to 1, or from a value of 1 to the farther
  // end.
  std::optional<double> uncertainty;
};

// A gain within the margin is none, since a winner is picked for looking fast. A loss is always shown. With no margin,
// as for an imported time, it is the plain ratio and has no uncertainty.
SpeedUp speed_up(Millis before, Millis after, std::optional<double> margin);

// One sample's standard deviation, as a share of the time, before any has been seen.
inline constexpr double assumed_noise = 0.03;

// Estimates that standard deviation from the scatter within estimates.
class NoiseMeter {
 public:
  void add(const Estimate& estimate);
  [[nodiscard]] double noise() const;

 private:
  // The assumption counts as a few samples, so that two equal ones do not prove that there is no noise.
  double freedom_ = 4;
  double squares_ = freedom_ * assumed_noise * assumed_noise;
};

}  // namespace tunefarm
