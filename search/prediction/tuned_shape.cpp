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

std::optional<ChosenConfig> choose_config(const Predictor& predictor, const TunedShape& shape) {
  AtTunedShape solver{predictor, shape};
  for (const auto& [config, time] : predictor.guess(shape.problem, solver, shape.default_config ? 1 : 2)) {
    if (config) return ChosenConfig{predictor.configs()[*config], time};
    if (shape.default_config) return ChosenConfig{*shape.default_config, time};
  }
  return std::nullopt;
}

}  // namespace tunefarm
