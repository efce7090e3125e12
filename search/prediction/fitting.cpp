#include <algorithm>
#include <cmath>

#include "search/prediction/training.h"

namespace tunefarm {
namespace {

// The geometric mean of some ratios for each kind, shrunk towards the overall mean where a kind has few.
class MeansByKind {
 public:
  explicit MeansByKind(std::size_t kinds) : sums_(kinds), counts_(kinds) {}

  void add(std::size_t kind, double ratio) {
    sums_[kind] += std::log(ratio), counts_[kind] += 1;
    sum_ += std::log(ratio), count_ += 1;
  }
  [[nodiscard]] double of_all() const { return std::exp(sum_ / count_); }
  [[nodiscard]] double of(std::size_t kind) const {
    constexpr double pull = 0.5;
    return std::exp((sums_[kind] + pull * sum_ / count_) / (counts_[kind] + pull));
  }

 private:
  std::vector<double> sums_;
  std::vector<double> counts_;
  double sum_ = 0;
  double count_ = 0;
};

class ModelFitter {
 public:
  ModelFitter(std::span<const TunedShape> shapes, const std::set<std::string>& banned) {
    for (const TunedShape& shape : shapes) {
      if (sources_.size() == most_model_shapes) break;
      const ProblemPlace place = place_of(shape.problem);
      const auto kind = static_cast<std::size_t>(std::ranges::find(model_.kinds, place.kind, &KindModel::fields) -
                                                 model_.kinds.begin());
      if (kind == most_model_kinds) continue;
      if (kind == model_.kinds.size()) model_.kinds.push_back({place.kind});
      const auto config = banned.contains(shape.best) ? std::nullopt : std::optional{number(shape.best)};
      model_.shapes.push_back({kind, place.work, place.sizes, config, shape.times.at(shape.best)});
      sources_.push_back(&shape);
    }
    fit_growth();
    fit_kinds();
  }

  void add_curve(const std::string& config, int compute_units) {
    std::vector<CostPoint> points;
    std::vector<std::size_t> kinds;
    for (std::size_t at = 0; at < sources_.size(); ++at) {
      const auto time = sources_[at]->times.find(config);
      const auto cost = time == sources_[at]->times.end() ? std::nullopt : sources_[at]->cost(config);
      if (!cost) continue;
      points.push_back({*cost, time->second.count() * 1e6});
      kinds.push_back(model_.shapes[at].kind);
    }
    if (points.size() < fewest_cost_points || model_.curves.size() == most_model_curves) return;
    // One curve serves all kinds, so each kind's factor is divided out first. The stream-K form estimates them, since
    // it is too simple to absorb them.
    const MeansByKind rough = misses(fit_stream_k(points), points, kinds);
    std::vector<CostPoint> level = points;
    for (std::size_t at = 0; at < level.size(); ++at) level[at].nanoseconds *= rough.of_all() / rough.of(kinds[at]);
    ConfigCurve fitted{number(config), fit_cost(level, compute_units).value().curve, {}};
    const MeansByKind fine = misses(fitted.curve, points, kinds);
    for (std::size_t kind = 0; kind < model_.kinds.size(); ++kind)
      fitted.factors.push_back(fine.of(kind) / fine.of_all());
    model_.curves.push_back(std::move(fitted));
  }

  SolverModel finish() {
    std::ranges::stable_sort(model_.shapes, {},
                             [](const KnownShape& shape) { return std::pair{shape.kind, shape.work}; });
    return std::move(model_);
  }

 private:
  std::size_t number(const std::string& config) {
    const auto [found, is_new] = numbers_.try_emplace(config, model_.configs.size());
    if (is_new) model_.configs.push_back(config);
    return found->second;
  }

  [[nodiscard]] MeansByKind misses(const CostCurve& curve, std::span<const CostPoint> points,
                                   std::span<const std::size_t> kinds) const {
    MeansByKind means{model_.kinds.size()};
    for (std::size_t at = 0; at < points.size(); ++at) {
      means.add(kinds[at], points[at].nanoseconds / nanoseconds(curve, points[at].shape));
    }
    return means;
  }

  // The slope of log time over log work, within kinds. Shapes of much the same work leave it at 1.
  void fit_growth() {
    MeansByKind work{model_.kinds.size()};
    MeansByKind time{model_.kinds.size()};
    for (const KnownShape& shape : model_.shapes)
      work.add(shape.kind, shape.work), time.add(shape.kind, shape.time.count());
    double rise = 1;
    double run = 1;
    for (const KnownShape& shape : model_.shapes) {
      const double more_work = std::log(shape.work / work.of(shape.kind));
      rise += more_work * std::log(shape.time.count() / time.of(shape.kind));
      run += more_work * more_work;
    }
    model_.growth = std::clamp(rise / run, 0.25, 1.0);
  }

  void fit_kinds() {
    MeansByKind tuned{model_.kinds.size()};
    MeansByKind untuned{model_.kinds.size()};
    for (std::size_t at = 0; at < sources_.size(); ++at) {
      const KnownShape& shape = model_.shapes[at];
      const TunedShape& source = *sources_[at];
      tuned.add(shape.kind, shape.time.count() / std::pow(shape.work, model_.growth));
      const auto time = source.default_config ? source.times.find(*source.default_config) : source.times.end();
      untuned.add(shape.kind, (time == source.times.end() ? shape.time : time->second).count() *
                                  source.efficiency.value_or(1) / shape.work);
    }
    for (std::size_t kind = 0; kind < model_.kinds.size(); ++kind) {
      model_.kinds[kind].tuned_ms = tuned.of(kind);
      model_.kinds[kind].default_ms = untuned.of(kind);
    }
  }

  SolverModel model_;
  std::vector<const TunedShape*> sources_;  // For each of the model's shapes, until they are sorted.
  std::map<std::string, std::size_t> numbers_;
};

}  // namespace

SolverModel fit_shapes(std::span<const TunedShape> shapes, std::span<const std::string> portfolio,
                       const std::set<std::string>& banned, int compute_units) {
  ModelFitter fitter{shapes, banned};
  for (const std::string& config : portfolio) {
    if (!banned.contains(config)) fitter.add_curve(config, compute_units);
  }
  return fitter.finish();
}

void add_trees(std::span<const TunedShape> shapes, const std::set<std::string>& banned, SolverModel& model) {
  constexpr std::size_t fewest_lags = 100;
  constexpr std::size_t most_lags = 8192;
  constexpr std::size_t leaders = 32;
  shapes = shapes.first(std::min(shapes.size(), most_model_shapes));
  std::vector<Lag> lags;
  std::multimap<std::size_t, std::string> by_rank;
  for (const TunedShape& shape : shapes) {
    const auto ranked = shape.ranking(banned);
    TreeInputs inputs;
    inputs.set_problem(place_of(shape.problem));
    // Of too many, the best half of what fits, and an even spread of the rest.
    const std::size_t kept = std::min(ranked.size(), most_lags / shapes.size());
    for (std::size_t at = 0, half = kept / 2; at < kept; ++at) {
      const auto& [time, config] = ranked[at < half ? at : half + (at - half) * (ranked.size() - half) / (kept - half)];
      inputs.set_config(inputs_of_config(config), shape.cost(config));
      lags.push_back({inputs, std::log(time / ranked.front().first), static_cast<std::size_t>(&shape - shapes.data())});
      if (at < leaders) by_rank.emplace(at, config);
    }
  }
  if (lags.size() < std::max(fewest_lags, 3 * shapes.size())) return;
  model.trees = fit_trees(lags);
  for (const auto& [rank, config] : by_rank) {
    if (model.configs.size() < most_leading_configs && std::ranges::count(model.configs, config) == 0)
      model.configs.push_back(config);
  }
}

}  // namespace tunefarm
