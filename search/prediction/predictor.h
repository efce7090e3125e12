#pragma once

#include <optional>
#include <vector>

#include "common/base/time.h"
#include "search/prediction/solver_model.h"
#include "spec/solver/instance.h"

namespace tunefarm {

// What the predictor asks of a solver for one problem. A config is an index into Predictor::configs.
class SolverAtProblem {
 public:
  virtual ~SolverAtProblem() = default;
  virtual bool accepts(std::size_t config) = 0;
  // These give nothing where the manifest does not tell.
  virtual std::optional<CostShape> cost(std::size_t config) = 0;
  virtual std::optional<double> efficiency() = 0;
};

struct Guess {
  std::optional<std::size_t> config;  // Nothing for the solver's default, which may not be valid.
  Millis time{};                      // Comparable between the solvers of one target.
};

// Picks a solver's configs for shapes that were never tuned. Immutable, so any thread may call it.
class Predictor {
 public:
  explicit Predictor(SolverModel model);

  // Every perf config that it may guess.
  [[nodiscard]] const std::vector<std::string>& configs() const { return model_.configs; }

  // At most `most`, all accepted, the fastest first. Takes a few microseconds, or with trees a few for each config,
  // besides its calls to `solver`.
  [[nodiscard]] std::vector<Guess> guess(const Problem& problem, SolverAtProblem& solver, std::size_t most) const {
    return guess(place_of(problem), solver, most);
  }
  // For a caller that asks several solvers of one problem.
  [[nodiscard]] std::vector<Guess> guess(const ProblemPlace& place, SolverAtProblem& solver, std::size_t most) const;

 private:
  SolverModel model_;
  std::vector<LogSizes> config_inputs_;  // For the trees, if there are any.
};

}  // namespace tunefarm
