#pragma once

#include <algorithm>
#include <cmath>
#include <set>

#include "common/base/random.h"
#include "search/model/model.h"
#include "tests/support/test.h"

namespace tunefarm::test {

inline Axis counting_axis(const std::string& name, int length) {
  Axis axis{.name = name};
  for (int value = 1; value <= length; ++value) axis.values.emplace_back(value);
  return axis;
}

inline Space space_of(std::vector<Axis> axes, const std::vector<std::string>& constraints = {}) {
  return {std::move(axes), std::vector<Expression>(constraints.begin(), constraints.end()), {}};
}

// A space with invented times.
struct FakeLandscape {
  Space space;
  std::function<std::optional<double>(const Config&)> time;

  [[nodiscard]] Finding measure(const std::string& config) const {
    const std::optional<double> milliseconds = time(space.at(space.find(config).value()));
    return {.config = config, .time = milliseconds ? std::optional{Millis{*milliseconds}} : std::nullopt};
  }

  [[nodiscard]] std::vector<Finding> measure_all() const {
    std::vector<Finding> findings;
    for (Space::Index index = 0; index < space.size(); ++index) {
      if (space.is_valid(index)) findings.push_back(measure(serialize(space.at(index))));
    }
    return findings;
  }
};

// 10,368 points. The least time, 1, is at "3,x,7,rows,1,9"; the wrong layout or flag costs 30%.
inline FakeLandscape fake_bowl(int x, const std::vector<std::string>& constraints = {}) {
  return {space_of({counting_axis("w", 12), counting_axis("x", 12), Axis{"only", {7}},
                    Axis{"layout", {"columns", "rows", "tiles"}}, Axis{"flag", {0, 1}}, counting_axis("y", 12)},
                   constraints),
          [x](const Config& config) {
            const double distance = std::hypot(config[0].real() - 3, config[1].real() - x, config[5].real() - 9);
            return (1 + distance / 4) * (config[3].string() == "rows" ? 1 : 1.3) * (config[4].truth() ? 1 : 1.3);
          }};
}

inline double best_time(std::span<const Finding> findings) {
  double best = HUGE_VAL;
  for (const Finding& finding : findings) best = std::min(best, finding.time.value_or(Millis{HUGE_VAL}).count());
  return best;
}

// Measures what the model advises until there are `total` findings or no more configs. Every config must be new and
// valid.
inline std::vector<Finding> follow(Model& model, const FakeLandscape& landscape, std::size_t total,
                                   std::vector<Finding> findings = {}, std::size_t batch = 4) {
  std::set<std::string> tried;
  for (const Finding& finding : findings) tried.insert(finding.config);
  for (bool exhausted = false; !exhausted && findings.size() < total;) {
    const std::size_t count = std::min(batch, total - findings.size());
    const Advice advice = model.advise(findings, {}, count);
    exhausted = advice.exhausted;
    REQUIRE((advice.configs.size() == count || (exhausted && advice.configs.size() < count)));
    for (const std::string& config : advice.configs) {
      REQUIRE(tried.insert(config).second);
      REQUIRE(landscape.space.is_valid(landscape.space.find(config).value()));
      findings.push_back(landscape.measure(config));
    }
  }
  return findings;
}

// The mean over a few seeds of the best time after `total` configs.
inline double usual_best(const FakeLandscape& landscape, std::size_t total, const std::vector<Prior>& priors = {},
                         const Model::Describe& describe = {}) {
  constexpr int seeds = 3;
  double sum = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    Model model{landscape.space, static_cast<std::uint64_t>(seed), describe};
    model.set_priors(priors);
    sum += best_time(follow(model, landscape, total));
  }
  return sum / seeds;
}

}  // namespace tunefarm::test
