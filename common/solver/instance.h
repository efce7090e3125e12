#pragma once

#include <memory>

#include "common/solver/solver.h"

namespace tunefarm {

// A solver applied to one problem on one target. Calls throw InputError where one of the manifest's expressions has
// no usable value. Not safe to share between threads.
class Instance {
 public:
  Instance(std::shared_ptr<const Solver> solver, const Problem& problem, const Target& target);

  [[nodiscard]] const Solver& solver() const { return *solver_; }

  // Why the solver does not apply; nothing if it does. The calls below are only for a solver that applies.
  [[nodiscard]] const std::optional<std::string>& obstacle() const { return obstacle_; }

  // The main set, or the spare set if the main one has no valid config.
  [[nodiscard]] Space space() const;

  // Nothing if the defaults are not valid for this problem.
  [[nodiscard]] std::optional<Config> default_config() const;

  // Nothing unless the perf config parses, has main or spare values, and meets the constraints.
  [[nodiscard]] std::optional<Config> parse_config(std::string_view perf_config) const;

  [[nodiscard]] Program program(const Config& config) const;
  [[nodiscard]] std::int64_t workspace_bytes() const;

  [[nodiscard]] std::vector<Tensor> tensors() const;
  // Nothing for a primitive that has none.
  [[nodiscard]] std::optional<Program> reference() const;
  [[nodiscard]] Tolerance tolerance() const;

 private:
  [[nodiscard]] std::optional<std::string> find_obstacle();
  [[nodiscard]] Space make_space(bool with_spare) const;

  std::shared_ptr<const Solver> solver_;
  Scope scope_;
  std::optional<std::string> obstacle_;
  std::optional<Space> widest_;
  bool main_is_empty_ = false;
};

}  // namespace tunefarm
