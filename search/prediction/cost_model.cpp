#include "search/prediction/cost_model.h"

#include <algorithm>
#include <cmath>

#include "common/base/overloaded.h"

namespace tunefarm {
namespace {

constexpr std::size_t fewest_for_data_parallel = 10;
constexpr int most_sweeps = 60;
constexpr double least_progress = 0.002;
constexpr int halvings = 12;
constexpr double most_overestimate = 1.25;

double all_steps(CostShape shape) { return static_cast<double>(shape.tiles) * static_cast<double>(shape.steps); }

CostCurve scaled(CostCurve curve, double factor) {
  std::visit(Overloaded{[&](DataParallel& form) { form.tau *= factor, form.surcharge *= factor; },
                        [&](StreamK& form) { form.step *= factor, form.fixed *= factor; }},
             curve);
  return curve;
}

// The running mean and sum of squares of some ratios' logarithms. With logarithms, small shapes count as much as large.
class LogSpread {
 public:
  void add(double ratio) {
    const double value = std::log(ratio);
    const double gap = value - mean_;
    mean_ += gap / ++count_;
    squares_ += gap * (value - mean_);
  }
  [[nodiscard]] double typical() const { return std::exp(mean_); }
  [[nodiscard]] double squares() const { return squares_; }

 private:
  double count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

LogSpread misses_of(const CostCurve& curve, std::span<const CostPoint> points) {
  LogSpread misses;
  for (const CostPoint& point : points) misses.add(point.nanoseconds / nanoseconds(curve, point.shape));
  return misses;
}

struct Coefficient {
  double* value;
  double lowest;
  double highest;
};

// Coordinate descent on the squared log errors. Ranges span decades, so steps are factors. The curve's scale is not
// searched, since the best one is the geometric mean of the errors.
void descend(const CostCurve& curve, std::span<const Coefficient> coefficients, std::span<const CostPoint> points) {
  double least = misses_of(curve, points).squares();
  double before = HUGE_VAL;
  for (int sweep = 0; sweep < most_sweeps && least < (1 - least_progress) * before; ++sweep) {
    before = least;
    for (const auto& [value, lowest, highest] : coefficients) {
      double stride = std::log(highest / lowest) / 5;
      for (int halving = 0; halving < halvings; ++halving, stride /= 2) {
        const double from = *value;
        double best = from;
        for (const double step : {-stride, stride}) {
          *value = std::clamp(from * std::exp(step), lowest, highest);
          if (*value == from) continue;
          if (const double squares = misses_of(curve, points).squares(); squares < least) {
            least = squares;
            best = *value;
          }
        }
        *value = best;
      }
    }
  }
}

// Fits from scratch, keeping only the form of `curve` and its resident blocks. The constant's range is scaled to the
// least work in the data.
CostCurve fit_form(CostCurve curve, std::span<const CostPoint> points) {
  std::visit(
      Overloaded{[](DataParallel& form) { form = {.resident = form.resident}; }, [](StreamK& form) { form = {}; }},
      curve);
  double least = HUGE_VAL;
  for (const CostPoint& point : points) least = std::min(least, nanoseconds(curve, point.shape));
  if (auto* form = std::get_if<DataParallel>(&curve)) {
    form->surcharge = least / 10;
    // With beta above 1, a longer loop could take less time.
    const std::array<Coefficient, 5> coefficients{{{&form->alpha, 1e-3, 100},
                                                   {&form->surcharge, least / 1e3, least * 1e3},
                                                   {&form->beta, 0.05, 1},
                                                   {&form->gamma, 1, 100},
                                                   {&form->delta, 1e-3, 10}}};
    descend(curve, coefficients, points);
  } else {
    double& fixed = std::get<StreamK>(curve).fixed = least;
    descend(curve, std::array{Coefficient{&fixed, least / 1e4, least * 1e9}}, points);
  }
  return scaled(curve, misses_of(curve, points).typical());
}

// The squared error for each degree of freedom.
double unexplained(const CostCurve& curve, std::span<const CostPoint> points) {
  const std::size_t coefficients = std::holds_alternative<StreamK>(curve) ? 2 : 7;
  return misses_of(curve, points).squares() / static_cast<double>(points.size() - coefficients);
}

}  // namespace

double nanoseconds(const CostCurve& curve, CostShape shape) {
  if (const auto* even = std::get_if<StreamK>(&curve)) return even->fixed + even->step * all_steps(shape);
  const auto& form = std::get<DataParallel>(curve);
  const auto steps = static_cast<double>(shape.steps);
  const double waves = static_cast<double>(shape.tiles) / static_cast<double>(form.resident);
  const double begun = std::ceil(waves);
  const double loop = steps * (1 + 1 / (form.alpha * std::pow(steps, form.beta)));
  const double stairs = begun + (waves - begun + 1) * (1 - 1 / (form.gamma * std::pow(begun, form.delta)));
  return form.surcharge + form.tau * loop * stairs;
}

CostCurve fit_stream_k(std::span<const CostPoint> points) { return fit_form(StreamK{}, points); }

std::optional<CostFit> fit_cost(std::span<const CostPoint> points, int compute_units) {
  if (points.size() < fewest_cost_points) return std::nullopt;
  CostCurve best = fit_stream_k(points);
  if (points.size() >= fewest_for_data_parallel) {
    // The number of blocks on a compute unit is unknown, so the one that fits best is taken.
    for (const std::int64_t blocks : {1, 2, 3, 4, 8}) {
      const CostCurve other = fit_form(DataParallel{.resident = blocks * std::max(1, compute_units)}, points);
      if (unexplained(other, points) < unexplained(best, points)) best = other;
    }
  }
  std::vector<CostPoint> kept;
  std::ranges::copy_if(points, std::back_inserter(kept), [&](const CostPoint& point) {
    return nanoseconds(best, point.shape) <= most_overestimate * point.nanoseconds;
  });
  const std::size_t fewest = std::holds_alternative<StreamK>(best) ? fewest_cost_points : fewest_for_data_parallel;
  if (kept.size() == points.size() || kept.size() < fewest) return CostFit{best, 0};
  best = fit_form(best, kept);
  return CostFit{best, points.size() - kept.size()};
}

}  // namespace tunefarm
