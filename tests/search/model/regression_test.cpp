#include <cmath>

#include "search/model/acquisition.h"
#include "tests/support/test.h"

namespace tunefarm::surrogate {
namespace {

Rows random_rows(std::size_t points, std::size_t width, Random& random) {
  Rows rows(points * width);
  for (float& feature : rows) feature = static_cast<float>(random.uniform() - 0.5);
  return rows;
}

TEST_CASE("a Gaussian process finds which features matter, and predicts from them") {
  Random random{1};
  const auto score = [](const Rows& rows, std::size_t i) { return std::sin(6 * rows[4 * i]) + 3 * rows[4 * i + 2]; };
  const Rows observed = random_rows(40, 4, random);
  std::vector<float> scores;
  for (std::size_t i = 0; i < 40; ++i) scores.push_back(score(observed, i));
  GaussianProcess process{{{}, {}, {.kind = Term::Kind::trend}, {.kind = Term::Kind::trend}}};
  const Rows unseen = random_rows(20, 4, random);
  const auto worst_error = [&] {
    const std::vector<float> means = process.means(unseen);
    float worst = 0;
    for (std::size_t i = 0; i < means.size(); ++i) worst = std::max(worst, std::abs(means[i] - score(unseen, i)));
    return worst;
  };
  process.observe(observed, scores, 0);
  const float unfitted = worst_error();
  process.observe(observed, scores, 20);
  CHECK(worst_error() < unfitted / 3);
  CHECK(worst_error() < 0.15F);
}

TEST_CASE("awaiting points lowers the variances just as observing them does") {
  Random random{2};
  GaussianProcess process{{{.width = 2, .usual_weight = 8}, {.kind = Term::Kind::trend}}};
  Rows observed = random_rows(5, 3, random);
  const Rows others = random_rows(12, 3, random);
  process.observe(observed, std::vector<float>(5), 0);
  Forecast awaiting = process.forecast(others);
  const float before = awaiting.variances[0];
  for (std::size_t point = 0; point < 3; ++point) process.add_pending(awaiting, point);
  CHECK(awaiting.variances[0] < before / 2);

  observed.insert(observed.end(), others.begin(), others.begin() + 9);
  process.observe(observed, std::vector<float>(8), 0);
  const Forecast knowing = process.forecast(others);
  for (std::size_t i = 0; i < 12; ++i) CHECK(std::abs(awaiting.variances[i] - knowing.variances[i]) < 1e-3F);
}

TEST_CASE("expected improvement is that of the normal distribution") {
  CHECK(std::abs(expected_improvement(0, 4, 0) - 0.797885) < 1e-5);
  CHECK(std::abs(expected_improvement(2, 1, 3) - 0.083315) < 1e-5);
  CHECK(std::abs(expected_improvement(3, 0, 1) - 2) < 1e-5);
}

TEST_CASE("scores put faster configs higher, and rejected ones lowest") {
  const std::vector<Observation> ranking =
      ranked({{0, std::nullopt}, {1, 2.0}, {2, 0.5}, {3, 2.0}, {4, 90.0}, {5, 1.0}});
  CHECK(ranking.front().index == 2);
  CHECK(ranking.back().index == 0);
  const std::vector<float> scores = scores_of(ranking);
  for (const std::size_t i : {0, 1, 3, 4}) CHECK(scores[i] > scores[i + 1]);
  CHECK(scores[2] == scores[3]);
}

TEST_CASE("thinning keeps the best and a spread of the rest") {
  std::vector<Observation> ranking;
  for (Index i = 0; i < 103; ++i) ranking.push_back({i, static_cast<double>(i)});
  std::vector<Index> kept;
  for (const Observation& observation : thinned(ranking, 7)) kept.push_back(observation.index);
  CHECK(kept == std::vector<Index>{0, 1, 2, 3, 28, 53, 78});
}

}  // namespace
}  // namespace tunefarm::surrogate
