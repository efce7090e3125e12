#include "search/prediction/cost_model.h"

#include <cmath>

#include "common/base/random.h"
#include "tests/support/test.h"

namespace tunefarm::test {
namespace {

std::vector<CostPoint> points_on(const CostCurve& curve, std::size_t count, std::uint64_t seed) {
  Random random{seed};
  std::vector<CostPoint> points;
  while (points.size() < count) {
    const CostShape shape{std::llround(std::pow(4000, random.uniform())),
                          std::llround(std::pow(500, random.uniform()))};
    points.push_back({shape, nanoseconds(curve, shape)});
  }
  return points;
}

double worst_miss(const CostCurve& fitted, const std::vector<CostPoint>& points) {
  double worst = 0;
  for (const auto& [shape, time] : points)
    worst = std::max(worst, std::abs(std::log(nanoseconds(fitted, shape) / time)));
  return worst;
}

}  // namespace

TEST_CASE("the data-parallel model gives oneDNN's values for its starting coefficients") {
  const DataParallel start{.resident = 100};
  CHECK(std::abs(nanoseconds(start, {50, 4}) - 6250) < 1e-6);
  CHECK(std::abs(nanoseconds(start, {100, 4}) - 7500) < 1e-6);
  CHECK(std::abs(nanoseconds(start, {101, 4}) - 10037.5) < 1e-6);
  CHECK(std::abs(nanoseconds(start, {250, 4}) - 17083.3) < 0.05);
  CHECK(nanoseconds(StreamK{8590, 1.5}, {250, 4}) == 8590 + 1500);
}

TEST_CASE("a fit finds the stairs of a data-parallel kernel, at any scale of time") {
  for (const double tau : {0.01, 1205.0, 1e8}) {
    const DataParallel truth{tau, 0.63, 0.93, 1.5, 1.2, 3 * tau, 208};
    const CostFit fit = fit_cost(points_on(truth, 60, 1), 104).value();
    REQUIRE(std::holds_alternative<DataParallel>(fit.curve));
    CHECK(std::get<DataParallel>(fit.curve).resident == 208);
    CHECK(worst_miss(fit.curve, points_on(truth, 200, 2)) < 0.03);
  }
}

TEST_CASE("a fit gives a stream-K kernel no stairs") {
  const StreamK truth{8590, 1.7};
  const CostFit fit = fit_cost(points_on(truth, 30, 3), 104).value();
  CHECK(std::holds_alternative<StreamK>(fit.curve));
  CHECK(worst_miss(fit.curve, points_on(truth, 200, 4)) < 0.001);
}

TEST_CASE("lucky shapes are dropped from a fit, and unlucky ones are kept") {
  const StreamK truth{8590, 1.7};
  std::vector<CostPoint> points = points_on(truth, 40, 5);
  points[0].nanoseconds /= 2;
  points[1].nanoseconds /= 2;
  const CostFit fit = fit_cost(points, 104).value();
  CHECK(fit.dropped == 2);
  CHECK(worst_miss(fit.curve, points_on(truth, 200, 6)) < 0.01);
  points[0].nanoseconds *= 4;
  points[1].nanoseconds *= 4;
  CHECK(fit_cost(points, 104).value().dropped == 0);
}

TEST_CASE("equal times give a flat curve, and too few points none") {
  std::vector<CostPoint> points = points_on(StreamK{}, 12, 7);
  for (CostPoint& point : points) point.nanoseconds = 5000;
  const CostFit fit = fit_cost(points, 0).value();
  CHECK(worst_miss(fit.curve, points) < 0.01);
  points.resize(fewest_cost_points - 1);
  CHECK(!fit_cost(points, 1));
}

}  // namespace tunefarm::test
