#include "search/outlook.h"

#include <algorithm>
#include <cmath>

#include "common/base/statistics.h"

namespace tunefarm {
namespace {

// The predictor's expected improvement is not used, since its units differ between searches. This curve was fitted to
// the mean gains of replayed searches: it grows with the spread of the times, and falls with the square of their
// number.
constexpr double usual_spread = 0.6;
constexpr double first_share = 0.17;
constexpr double quartered_after = 7;

double gain_at(double spread, double tried) { return spread * first_share / std::pow(1 + tried / quartered_after, 2); }

}  // namespace

double expected_gain(std::span<const Finding> findings, bool has_priors) {
  constexpr double usual_spread_weight = 3;  // In findings.
  std::vector<Millis> times;
  for (const Finding& finding : findings) {
    if (finding.time > Millis{0}) times.push_back(*finding.time);
  }
  double spread = usual_spread;
  if (times.size() > 1) {
    spread = std::lerp(1 - std::ranges::min(times) / median(times), usual_spread,
                       usual_spread_weight / (usual_spread_weight + static_cast<double>(times.size() - 1)));
  }
  // With priors a search gets as far in about half the configs.
  return gain_at(spread, static_cast<double>(findings.size() * (has_priors ? 2 : 1)));
}

double gain_from_more(std::optional<double> next_gain, double tried, double more) {
  const double progress = quartered_after + tried;
  const double sum = next_gain.value_or(gain_at(usual_spread, tried)) * progress * more / (progress + more);
  return -std::expm1(-sum);
}

}  // namespace tunefarm
