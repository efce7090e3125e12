#include "search/prediction/tuned_shape.h"

#include <algorithm>

namespace tunefarm {
namespace {

class AtTunedShape final : public SolverAtProblem {
 public:
  AtTunedShape(const Predictor& predictor, const TunedShape& shape) : configs_{predictor.configs()}, shape_{shape} {}

  bool accepts(std::size_t config) override { return shape_.accepts(configs_[config]); }
  std::optional<CostShape> cost(std::size_t config) override { return shape_.cost(configs_[config]); }
  std::optional<double> efficiency() override { return shape_.efficiency; }

 private:
  const std::vector<std::string>& configs_;
  const TunedShape& shape_;
};

}  // namespace

Millis TunedShape::least_time() const {
  return std::ranges::min_element(times, {}, [](const auto& each) { return each.second; })->second;
}

std::vector<std::pair<Millis, std::string>> TunedShape::ranking(const std::set<std::string>& banned) const {
  std::vector<std::pair<Millis, std::string>> ranked;
  for (const auto& [config, time] : times) {
    if (!banned.contains(config)) ranked.emplace_back(time, config);
  }
  std::ranges::sort(ranked);
  return ranked;
}

std::optional<TunedShape> untuned_shape(const std::shared_ptr<const Solver>& solver, const Problem& problem,
                                        const Target& target) {
  const auto instance = std::make_shared<const Instance>(solver, problem, target);
  if (instance->obstacle()) return std::nullopt;
  TunedShape shape{.problem = problem, .efficiency = instance->efficiency()};
  if (const std::optional<Config> config = instance->default_config()) shape.default_config = serialize(*config);
  shape.accepts = [instance](const std::string& config) { return instance->parse_config(config).has_value(); };
  shape.cost = [instance](const std::string& text) {
    const std::optional<Config> config = instance->parse_config(text);
    return config ? instance->cost(*config) : std::nullopt;
  };
  return shape;
}

std::vector<ChosenConfig> choose_configs(const Predictor& predictor, const TunedShape& shape, std::size_t most) {
  AtTunedShape solver{predictor, shape};
  std::vector<ChosenConfig> chosen;
  for (const auto& [config, time] : predictor.guess(shape.problem, solver, shape.default_config ? most : most + 1)) {
    if (chosen.size() < most && (config || shape.default_config))
      chosen.push_back({config ? predictor.configs()[*config] : *shape.default_config, time});
  }
  return chosen;
}

std::optional<ChosenConfig> choose_config(const Predictor& predictor, const TunedShape& shape) {
  const std::vector<ChosenConfig> chosen = choose_configs(predictor, shape, 1);
  return chosen.empty() ? std::nullopt : std::optional{chosen.front()};
}

}  // namespace tunefarm
