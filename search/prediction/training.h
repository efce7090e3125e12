#pragma once

#include <set>
#include <span>

#include "search/prediction/tuned_shape.h"

// Training a solver's model on one target: what to measure, and then which method to use.
namespace tunefarm {

inline constexpr std::size_t fewest_model_shapes = 8;

struct ModelLimits {
  std::size_t portfolio = 8;  // At most most_model_curves.
  std::size_t shapes = 64;    // How many are measured. The others serve only as nearest shapes.
};

struct ModelPlan {
  std::vector<std::string> portfolio;
  // By problem key: the configs whose times the fit needs, whether or not they are known already.
  std::map<std::string, std::set<std::string>> wanted;
};

// Here and below, no `banned` config is ever guessed, and the order of `shapes` has no effect. Both throw InputError
// for fewer than fewest_model_shapes.
ModelPlan plan_model(std::vector<TunedShape> shapes, const std::set<std::string>& banned, const ModelLimits& limits);

// What a method chose for a shape that it was not fitted to.
struct HeldOut {
  std::string problem;
  GuessMethod method = GuessMethod::nearest_shape;
  std::optional<ChosenConfig> choice;
  std::optional<Millis> measured;  // Nothing if the choice failed. It then counts as the slowest that passed.
  Millis best{};
  double speed = 0;  // As a share of the best config's.
};

struct MethodScore {
  GuessMethod method = GuessMethod::nearest_shape;
  double speed = 0;  // The geometric mean.
  double worst_speed = 0;
  double time_error = 0;  // Of the predicted times: 0.1 if they are typically off by a factor of 1.1.
  double scale = 1;       // The typical measured time over the predicted one.
};

struct TrainedModel {
  SolverModel model;  // Its first three members are left to the caller.
  std::vector<MethodScore> scores;
  std::vector<HeldOut> held_out;
};

// Five-fold cross-validation over the plan's shapes. Trees win a close case. Else the fastest choices win; of two
// within 1%, the one that predicts times better. Times rank solvers, so they come from whichever method predicts them
// best.
TrainedModel train_model(std::vector<TunedShape> shapes, const std::set<std::string>& banned, const ModelPlan& plan,
                         int compute_units);

// Fits what every method needs. `shapes` must not be empty, and only the first most_model_shapes are kept. A config of
// the portfolio gets a curve if enough shapes have its time and cost. No `banned` config is kept.
SolverModel fit_shapes(std::span<const TunedShape> shapes, std::span<const std::string> portfolio,
                       const std::set<std::string>& banned, int compute_units);

// Gives a model that `fit_shapes` made its trees, and the shapes' other leaders for them to choose from. Does nothing
// if the shapes have too few times.
void add_trees(std::span<const TunedShape> shapes, const std::set<std::string>& banned, SolverModel& model);

// Picks up to `most` of the candidates, one at a time: each is the one that most raises the geometric mean, over the
// shapes, of the best time over the best time of those picked. It stops when none helps. Where a valid config was not
// measured, it is taken to lag a little more than it does elsewhere.
std::vector<std::string> pick_portfolio(std::span<const TunedShape> shapes, const std::set<std::string>& candidates,
                                        std::size_t most);

}  // namespace tunefarm
