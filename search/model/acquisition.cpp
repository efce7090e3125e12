#include "search/model/acquisition.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace tunefarm::surrogate {
namespace {

// Bounds the work of a call. Later picks in a batch ignore each other.
constexpr std::size_t most_pending = 192;
// Fitted weights and a search's own choice of points both make the predictor too sure, so its variances are raised.
constexpr float variance_inflation = 2.5F;

float score_to_beat(const Predictor& predictor, const Forecast& forecast) {
  return predictor.best_score().value_or(std::ranges::max(forecast.means));
}

std::vector<double> improvements(const Forecast& forecast, float best) {
  std::vector<double> all;
  for (std::size_t i = 0; i < forecast.means.size(); ++i) {
    all.push_back(expected_improvement(forecast.means[i], variance_inflation * forecast.variances[i], best));
  }
  return all;
}

}  // namespace

double expected_improvement(double mean, double variance, double best) {
  const double deviation = std::sqrt(variance + 1e-9);
  const double lead = (mean - best) / deviation / std::numbers::sqrt2;
  return deviation * (lead * std::erfc(-lead) + std::exp(-lead * lead) * std::numbers::inv_sqrtpi) /
         std::numbers::sqrt2;
}

std::vector<Index> most_promising(Predictor& predictor, std::span<const Index> points, std::size_t count) {
  if (points.empty()) return {};
  const Forecast forecast = predictor.forecast(points);
  const std::vector<double> promise = improvements(forecast, score_to_beat(predictor, forecast));
  std::vector<Index> order(points.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](Index i) { return promise[i]; });
  order.resize(std::min(count, order.size()));
  for (Index& i : order) i = points[i];
  return order;
}

std::vector<Index> choose_batch(Predictor& predictor, std::span<const Index> candidates, std::span<const Index> pending,
                                std::size_t count) {
  if (candidates.empty()) return {};
  std::vector<Index> points{candidates.begin(), candidates.end()};
  for (const Index index : pending.last(std::min(pending.size(), most_pending / 2))) points.push_back(index);
  Forecast forecast = predictor.forecast(points);
  float best = score_to_beat(predictor, forecast);
  // A pending point is assumed to score its mean.
  const auto add_pending = [&](std::size_t point) {
    predictor.add_pending(forecast, point);
    best = std::max(best, forecast.means[point]);
  };
  for (std::size_t point = candidates.size(); point < points.size(); ++point) add_pending(point);

  std::vector<double> promise = improvements(forecast, best);
  std::vector<std::size_t> left(candidates.size());
  std::iota(left.begin(), left.end(), 0);
  std::vector<Index> batch;
  while (batch.size() < count && !left.empty()) {
    const auto chosen = std::ranges::max_element(left, {}, [&](std::size_t point) { return promise[point]; });
    batch.push_back(points[*chosen]);
    if (batch.size() < count && forecast.explained_by_pending.size() < most_pending) {
      add_pending(*chosen);
      promise = improvements(forecast, best);
    }
    left.erase(chosen);
  }
  return batch;
}

}  // namespace tunefarm::surrogate
