#pragma once

#include <functional>
#include <map>
#include <set>

#include "search/prediction/predictor.h"

namespace tunefarm {

// What is known of one solver at one problem on one target.
struct TunedShape {
  Problem problem;
  std::string best;                     // The record's config.
  std::map<std::string, Millis> times;  // Of the configs that passed, `best` among them.

  // What the manifest says. These need no measurement.
  std::optional<std::string> default_config;
  std::optional<double> efficiency;
  std::function<bool(const std::string& config)> accepts = [](const std::string&) { return true; };
  std::function<std::optional<CostShape>(const std::string& config)> cost = [](const std::string&) {
    return std::nullopt;
  };

  [[nodiscard]] Millis least_time() const;
  // The fastest first.
  [[nodiscard]] std::vector<std::pair<Millis, std::string>> ranking(const std::set<std::string>& banned) const;
};

// A shape with no times yet, or nothing if the solver does not apply. Its copies share state, so they must stay on one
// thread.
std::optional<TunedShape> untuned_shape(const std::shared_ptr<const Solver>& solver, const Problem& problem,
                                        const Target& target);

struct ChosenConfig {
  std::string config;
  Millis time{};  // As predicted.
};

// The predictor's first valid guesses. It sees none of the shape's times.
std::vector<ChosenConfig> choose_configs(const Predictor& predictor, const TunedShape& shape, std::size_t most);
std::optional<ChosenConfig> choose_config(const Predictor& predictor, const TunedShape& shape);

}  // namespace tunefarm
