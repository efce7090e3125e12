#include "search/model/outlook.h"

#include <algorithm>
#include <cmath>

namespace tunefarm::surrogate {

// The predictor's own expected improvement is in units that differ between searches, and overlooks what a config
// teaches. What searches do gain follows a simple curve: it grows with how much the configs differ, and falls with the
// square of their number.
double expected_gain(std::span<const Observation> ranking, bool is_guided) {
  constexpr double usual_spread = 0.6;
  constexpr double usual_spread_weight = 3;  // In observations.
  constexpr double first_share = 0.17;
  constexpr double quartered_after = 10;

  double spread = usual_spread;
  if (const std::size_t timed = count_timed(ranking); timed > 1) {
    const double seen = 1 - std::exp(*ranking.front().log_time - *ranking[timed / 2].log_time);
    spread =
        std::lerp(seen, usual_spread, usual_spread_weight / (usual_spread_weight + static_cast<double>(timed - 1)));
  }
  // With priors a search gets as far in about half the configs.
  const auto progress = static_cast<double>(ranking.size() * (is_guided ? 2 : 1));
  return spread * first_share / std::pow(1 + progress / quartered_after, 2);
}

bool has_converged(std::span<const Observation> history) {
  constexpr double worthwhile = 0.01;
  // A rejection says little about how fast the other configs are.
  constexpr std::size_t rejections_for_a_time = 5;
  constexpr std::size_t patience = 80 * rejections_for_a_time;

  std::optional<double> mark;
  std::size_t since_mark = 0;
  for (const Observation& observation : history) {
    since_mark += observation.log_time ? rejections_for_a_time : 1;
    if (observation.log_time.value_or(HUGE_VAL) >= mark.value_or(HUGE_VAL) - worthwhile) continue;
    mark = observation.log_time;
    since_mark = 0;
  }
  return since_mark >= patience;
}

}  // namespace tunefarm::surrogate
