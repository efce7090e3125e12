#include "search/prediction/training.h"

#include <algorithm>
#include <cmath>

namespace tunefarm {
namespace {

constexpr std::size_t folds = 5;
constexpr double as_good_as_fastest = 0.99;
// A config is a candidate for the portfolio if it is among this many fastest for some shape.
constexpr std::size_t leaders_of_a_shape = 8;

// In the order of their keys' hashes, so that any first few are a fair sample.
void shuffle_shapes(std::vector<TunedShape>& shapes) {
  if (shapes.size() < fewest_model_shapes) {
    throw InputError{"it has {} tuned shape{}, and a model needs {}", shapes.size(), shapes.size() == 1 ? "" : "s",
                     fewest_model_shapes};
  }
  std::map<Hash, TunedShape> by_hash;
  for (TunedShape& shape : shapes) by_hash[hash_of(shape.problem.key)] = std::move(shape);
  shapes.clear();
  for (auto& [hash, shape] : by_hash) shapes.push_back(std::move(shape));
}

struct Fold {
  std::vector<TunedShape> seen;
  std::vector<const TunedShape*> unseen;
};

Fold fold_of(std::span<const TunedShape> shapes, const ModelPlan& plan, std::size_t number) {
  Fold fold;
  for (std::size_t measured = 0; const TunedShape& shape : shapes) {
    if (plan.wanted.contains(shape.problem.key) && measured++ % folds == number) {
      fold.unseen.push_back(&shape);
    } else if (fold.seen.size() < most_model_shapes) {
      fold.seen.push_back(shape);
    }
  }
  return fold;
}

std::set<std::string> leading_configs(std::span<const TunedShape> shapes, const std::set<std::string>& banned) {
  std::set<std::string> leaders;
  for (const TunedShape& shape : shapes) {
    auto ranked = shape.ranking(banned);
    ranked.resize(std::min(ranked.size(), leaders_of_a_shape));
    for (const auto& [time, config] : ranked) leaders.insert(config);
  }
  return leaders;
}

HeldOut try_on(const TunedShape& shape, const Predictor& predictor, GuessMethod method) {
  HeldOut result{shape.problem.key, method, choose_config(predictor, shape), std::nullopt, shape.least_time()};
  Millis slowest = 2 * result.best;
  for (const auto& [config, time] : shape.times) {
    if (result.choice && config == result.choice->config) result.measured = time;
    slowest = std::max(slowest, time);
  }
  result.speed = result.best / result.measured.value_or(slowest);
  return result;
}

MethodScore score_of(GuessMethod method, std::span<const HeldOut> held_out) {
  MethodScore score{.method = method, .worst_speed = 1};
  std::vector<double> speeds;
  std::vector<double> misses;
  for (const HeldOut& each : held_out) {
    if (each.method != method) continue;
    speeds.push_back(std::log(each.speed));
    score.worst_speed = std::min(score.worst_speed, each.speed);
    if (each.choice && each.measured) misses.push_back(std::log(*each.measured / each.choice->time));
  }
  const auto exp_of_mean = [](const std::vector<double>& values) {
    double sum = 0;
    for (const double value : values) sum += value / static_cast<double>(values.size());
    return std::exp(sum);
  };
  score.speed = exp_of_mean(speeds);
  score.scale = exp_of_mean(misses);
  for (double& miss : misses) miss = std::abs(miss);
  score.time_error = misses.empty() ? HUGE_VAL : exp_of_mean(misses) - 1;
  return score;
}

// Every choice, with the time that `method` predicted for its own choice for that shape.
std::vector<HeldOut> timed_by(GuessMethod method, std::vector<HeldOut> held_out) {
  std::map<std::string, Millis> times;
  for (const HeldOut& each : held_out) {
    if (each.method == method && each.choice) times[each.problem] = each.choice->time;
  }
  for (HeldOut& each : held_out) {
    if (each.choice && times.contains(each.problem)) each.choice->time = times[each.problem];
  }
  return held_out;
}

// Whether `method` was faster than the trees by more than the luck of the shapes would explain.
bool clearly_beats_trees(GuessMethod method, std::span<const HeldOut> held_out) {
  constexpr double standard_errors = 2;
  std::map<std::string, double> leads;
  for (const HeldOut& each : held_out) {
    if (each.method == method) leads[each.problem] += std::log(each.speed);
    if (each.method == GuessMethod::trees) leads[each.problem] -= std::log(each.speed);
  }
  const auto count = static_cast<double>(leads.size());
  double mean = 0;
  double squares = 0;
  for (const auto& [problem, lead] : leads) mean += lead / count, squares += lead * lead;
  return mean > standard_errors * std::sqrt(std::max(0.0, squares / count - mean * mean) / (count - 1));
}

const MethodScore& best_of(const std::vector<MethodScore>& scores, std::span<const HeldOut> held_out) {
  const MethodScore& fastest = *std::ranges::max_element(scores, {}, &MethodScore::speed);
  // Trees gain most from the shapes that were held out, and a few shapes tell methods apart badly. So they are kept
  // unless a simpler method leaves nothing to gain, or is clearly ahead.
  if (const auto trees = std::ranges::find(scores, GuessMethod::trees, &MethodScore::method); trees != scores.end()) {
    if (&fastest == &*trees || (fastest.speed < as_good_as_fastest && !clearly_beats_trees(fastest.method, held_out)))
      return *trees;
  }
  return *std::ranges::min_element(scores, {}, [&](const MethodScore& score) {
    return std::pair{score.speed < as_good_as_fastest * fastest.speed, score.time_error};
  });
}

}  // namespace

ModelPlan plan_model(std::vector<TunedShape> shapes, const std::set<std::string>& banned, const ModelLimits& limits) {
  shuffle_shapes(shapes);
  const auto sample = std::span{shapes}.first(std::min(shapes.size(), std::max(limits.shapes, fewest_model_shapes)));
  ModelPlan plan;
  // With no [cost] there is nothing to fit to a portfolio.
  if (sample[0].cost(sample[0].best)) {
    plan.portfolio = pick_portfolio(sample, leading_configs(sample, banned), limits.portfolio);
  }
  for (const TunedShape& shape : sample) {
    std::set<std::string>& wanted = plan.wanted[shape.problem.key];
    std::ranges::copy_if(plan.portfolio, std::inserter(wanted, wanted.end()), shape.accepts);
    if (shape.default_config) wanted.insert(*shape.default_config);
  }
  // A config is guessed only once it has run on awkward shapes, which it does when it is measured for a model.
  SolverModel whole = fit_shapes(shapes, {}, banned, 1);
  const auto winners = std::ssize(whole.configs);
  add_trees(shapes, banned, whole);
  for (const std::string& config : std::span{whole.configs}.subspan(winners)) {
    const auto is_new_to = [&](const TunedShape& shape) {
      return !shape.times.contains(config) && shape.accepts(config);
    };
    if (const auto shape = std::ranges::find_if(sample, is_new_to); shape != sample.end())
      plan.wanted[shape->problem.key].insert(config);
  }
  for (std::size_t number = 0; number < folds; ++number) {
    const Fold fold = fold_of(shapes, plan, number);
    SolverModel model = fit_shapes(fold.seen, {}, banned, 1);
    add_trees(fold.seen, banned, model);
    for (const GuessMethod method : {GuessMethod::nearest_shape, GuessMethod::trees}) {
      model.method = method;
      const Predictor predictor{model};
      for (const TunedShape* shape : fold.unseen) {
        if (const auto choice = choose_config(predictor, *shape))
          plan.wanted[shape->problem.key].insert(choice->config);
      }
    }
  }
  return plan;
}

TrainedModel train_model(std::vector<TunedShape> shapes, const std::set<std::string>& banned, const ModelPlan& plan,
                         int compute_units) {
  shuffle_shapes(shapes);
  TrainedModel trained{.model = fit_shapes(shapes, plan.portfolio, banned, compute_units)};
  std::vector<GuessMethod> methods{GuessMethod::nearest_shape, GuessMethod::efficiency};
  if (!trained.model.curves.empty()) methods.insert(methods.begin(), GuessMethod::cost_model);
  const std::size_t configs_without_trees = trained.model.configs.size();
  add_trees(shapes, banned, trained.model);
  if (!trained.model.trees.empty()) methods.push_back(GuessMethod::trees);

  for (std::size_t number = 0; number < folds; ++number) {
    const Fold fold = fold_of(shapes, plan, number);
    // A config that is in the portfolio only for a held-out shape's sake must not get the credit for it.
    const std::vector<std::string> portfolio =
        pick_portfolio(fold.seen, {plan.portfolio.begin(), plan.portfolio.end()}, plan.portfolio.size());
    SolverModel model = fit_shapes(fold.seen, portfolio, banned, compute_units);
    add_trees(fold.seen, banned, model);
    for (const GuessMethod method : methods) {
      model.method = method;
      const Predictor predictor{model};
      for (const TunedShape* shape : fold.unseen) trained.held_out.push_back(try_on(*shape, predictor, method));
    }
  }
  for (const GuessMethod method : methods) trained.scores.push_back(score_of(method, trained.held_out));
  const MethodScore& best = best_of(trained.scores, trained.held_out);
  trained.model.method = best.method;
  MethodScore truest = best;
  for (const GuessMethod method : methods) {
    const MethodScore score = score_of(best.method, timed_by(method, trained.held_out));
    if (score.time_error < truest.time_error) truest = score, trained.model.timed_by = method;
  }
  trained.model.scale = truest.scale;
  if (best.method != GuessMethod::trees) {
    // They time a shape as the nearest shapes do.
    if (trained.model.timed_by == GuessMethod::trees) trained.model.timed_by = GuessMethod::nearest_shape;
    trained.model.trees.clear();
    trained.model.configs.resize(configs_without_trees);
  }
  return trained;
}

}  // namespace tunefarm
