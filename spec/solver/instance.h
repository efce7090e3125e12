#pragma once

#include <memory>

#include "spec/solver/solver.h"

namespace tunefarm {

// A config's work seen as a tiled matrix product, for the cost model.
struct CostShape {
  std::int64_t tiles = 1;  // Of the output.
  std::int64_t steps = 1;  // Of the reduction, for each tile.
  bool operator==(const CostShape&) const = default;
};

// A solver applied to one problem on one target. Calls throw InputError where one of the manifest's expressions has
// no usable value. Not safe to share between threads.
class Instance {
 public:
  Instance(std::shared_ptr<const Solver> solver, const Problem& problem, const Target& target);

  [[nodiscard]] const Solver& solver() const { return *solver_; }

  // Why the solver does not apply; nothing if it does. The calls below are only for a solver that applies.
  [[nodiscard]] const std::optional<std::string>& obstacle() const { return obstacle_; }

  // Whether the farm has tensors for it, and checks them.
  [[nodiscard]] bool is_checked() const { return is_checked_; }

  // The main set, or the spare set if the main one has no valid config.
  [[nodiscard]] Space space() const;

  // Nothing if the defaults are not valid for this problem.
  [[nodiscard]] std::optional<Config> default_config() const;

  // Nothing unless the perf config parses, has main or spare values, and meets the constraints. A library's, which only
  // it can judge, need only have the right form, and gives one value: its text.
  [[nodiscard]] std::optional<Config> parse_config(std::string_view perf_config) const;
  [[nodiscard]] bool accepts(std::string_view perf_config) const { return parse_config(perf_config).has_value(); }

  [[nodiscard]] Program program(const Config& config) const;
  [[nodiscard]] std::int64_t workspace_bytes() const;

  // Nothing where the manifest gives none. The efficiency is in (0, 1].
  [[nodiscard]] std::optional<double> efficiency() const;
  [[nodiscard]] std::optional<CostShape> cost(const Config& config) const;

  // Cheap: data files are checked against the problem, but `content` and `expected` stay empty.
  // None for a solver that the farm does not check.
  [[nodiscard]] std::vector<Tensor> tensors() const;
  [[nodiscard]] std::vector<Tensor> tensors_with_data() const;
  // Nothing for such a solver, or a primitive that has none. Only the parameters in the primitive's `depends_on` are
  // read, so where there are none the config may be empty.
  [[nodiscard]] std::optional<Program> reference(const Config& config) const;
  [[nodiscard]] Tolerance tolerance() const;
  // The same for all solvers of a primitive.
  [[nodiscard]] Checks checks() const;

 private:
  [[nodiscard]] std::optional<std::string> find_obstacle();
  [[nodiscard]] Space make_space(bool with_spare) const;
  [[nodiscard]] Scope scope_with(const Config& config) const;
  // The default config with the `pinned` values, or else the first valid one that has them.
  [[nodiscard]] Config config_with(const Scope& pinned) const;

  std::shared_ptr<const Solver> solver_;
  Scope scope_;
  std::optional<std::string> obstacle_;
  std::optional<Space> full_space_;
  bool main_is_empty_ = false;
  bool is_checked_ = false;
};

}  // namespace tunefarm
