#pragma once

#include <memory>

#include "spec/solver/instance.h"
#include "spec/solver/programs.h"

// The library's fast version of Instance, which answers in a microsecond or two. Names are resolved to slots once for
// each solver, and the primitive is evaluated once for all its solvers.
namespace tunefarm {

// A solver with kernels, whose names have been given slots. Immutable, so any thread may use it.
class BoundSolver {
 public:
  explicit BoundSolver(std::shared_ptr<const Solver> solver);

  [[nodiscard]] const std::shared_ptr<const Solver>& solver() const { return solver_; }

  // Whether both have the same primitive, and so can share their `primitive_values`.
  [[nodiscard]] bool has_primitive_of(const BoundSolver& other) const;
  // Nothing if the primitive is another, or is not defined for the problem. `device` is from device_scope.
  [[nodiscard]] std::optional<std::vector<Value>> primitive_values(const Problem& problem, const Scope& device) const;

  // Nothing unless each value is a main or a spare one. The constraints are not asked.
  [[nodiscard]] std::optional<Config> parse_config(std::string_view perf_config) const;

  // Whether a change in one of `names` may change what is compiled for a config.
  [[nodiscard]] bool code_depends_on(std::vector<std::string> names) const;

 private:
  friend class BoundInstance;

  // Where the slots of an expression's names are listed.
  struct SlotRange {
    const Expression* expression = nullptr;
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };

  void place(const Expression& expression, std::span<const std::string> layout);
  // Of its entry in `slot_ranges_`, or of the free one that it would get.
  [[nodiscard]] std::size_t position_of(const Expression& expression) const;

  std::shared_ptr<const Solver> solver_;
  // The slots are the fields, the device's names, the derived names, the parameters, and one expression's own frame.
  std::size_t first_param_ = 0;
  std::size_t own_frame_ = 0;
  std::size_t slots_ = 0;
  std::vector<SlotRange>
      slot_ranges_;  // A flat hash table, since a lookup asks it some hundred times with a cold cache.
  std::vector<std::uint32_t> slots_of_names_;
  std::vector<std::vector<std::pair<std::string, Value>>> spellings_;  // Of each parameter's values.
};

// A BoundSolver, which must outlive it, at one problem. Calls throw InputError as Instance's do.
class BoundInstance final : Evaluator {
 public:
  BoundInstance(const BoundSolver& bound, std::span<const Value> primitive_values);

  // Call it first. Unlike Instance, it does not look for a valid config, and a fault of the manifest makes it false.
  [[nodiscard]] bool applies();

  [[nodiscard]] std::int64_t workspace_bytes();
  [[nodiscard]] std::optional<double> efficiency();
  [[nodiscard]] std::optional<Config> default_config();

  // Each config must be one that `parse_config` could give.
  [[nodiscard]] bool accepts(const Config& config);
  [[nodiscard]] std::optional<CostShape> cost(const Config& config);
  // Only the launches, entry points, workspace and work.
  [[nodiscard]] Program launches(const Config& config);
  // `program` must be the last result of `launches`. Equal identities mean equal source and variant, and so the same
  // build.
  [[nodiscard]] std::string code_identity(const Program& program);

 private:
  friend class BoundSolver;

  Value of(const Expression& expression) override;
  bool derive_and_check(std::size_t slot, const std::vector<NamedExpression>& derived,
                        const std::vector<Expression>& conditions);
  void choose(const Config& config);

  const BoundSolver& bound_;
  const Solver& solver_;
  std::vector<Value> slots_;
};

}  // namespace tunefarm
