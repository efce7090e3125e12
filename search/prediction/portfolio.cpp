#include <algorithm>
#include <cmath>

#include "search/prediction/training.h"

namespace tunefarm {
namespace {

// A lag is the logarithm of a config's time over the shape's best time.
constexpr double lag_of_no_config = 3;
// A config's mean lag includes one imaginary measurement of this, so one seen only where it won is not overrated.
constexpr double assumed_lag = 0.7;
constexpr double least_gain = 1e-3;

std::vector<double> lags_of(const std::string& config, std::span<const TunedShape> shapes,
                            std::span<const Millis> least_times) {
  std::vector<std::optional<double>> seen;
  double sum = assumed_lag;
  double count = 1;
  for (const TunedShape& shape : shapes) {
    const auto found = shape.times.find(config);
    const Millis least = least_times[seen.size()];
    seen.push_back(found == shape.times.end() ? std::nullopt : std::optional{std::log(found->second / least)});
    sum += seen.back().value_or(0);
    count += seen.back() ? 1 : 0;
  }
  std::vector<double> lags;
  for (const TunedShape& shape : shapes) {
    const std::optional<double> lag = seen[lags.size()];
    lags.push_back(lag ? *lag : shape.accepts(config) ? sum / count : lag_of_no_config);
  }
  return lags;
}

}  // namespace

std::vector<std::string> pick_portfolio(std::span<const TunedShape> shapes, const std::set<std::string>& candidates,
                                        std::size_t most) {
  std::vector<Millis> least_times;
  for (const TunedShape& shape : shapes) least_times.push_back(shape.least_time());
  std::map<std::string, std::vector<double>> lags;
  for (const std::string& config : candidates) lags.emplace(config, lags_of(config, shapes, least_times));

  std::vector<double> covered(shapes.size(), lag_of_no_config);
  const auto gain_of = [&](const auto& candidate) {
    double gain = 0;
    for (std::size_t at = 0; at < covered.size(); ++at) gain += std::max(0.0, covered[at] - candidate.second[at]);
    return gain;
  };
  std::vector<std::string> portfolio;
  while (portfolio.size() < most) {
    const auto best = std::ranges::max_element(lags, {}, gain_of);
    if (best == lags.end() || gain_of(*best) <= least_gain * static_cast<double>(shapes.size())) break;
    portfolio.push_back(best->first);
    for (std::size_t at = 0; at < covered.size(); ++at) covered[at] = std::min(covered[at], best->second[at]);
  }
  return portfolio;
}

}  // namespace tunefarm
