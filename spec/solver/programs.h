#pragma once

#include "spec/solver/solver.h"

// Programs for one problem and config. Every error is an InputError with file, line and key.
namespace tunefarm {

// Evaluates a manifest's expressions: by name for Instance, and by slot for BoundInstance.
class Evaluator {
 public:
  virtual ~Evaluator() = default;
  virtual Value of(const Expression& expression) = 0;
  std::int64_t integer(const Expression& expression, std::int64_t least) {
    return expression.as_integer(of(expression), least);
  }
};

class ScopeEvaluator final : public Evaluator {
 public:
  explicit ScopeEvaluator(const Scope& scope) : scope_{scope} {}
  Value of(const Expression& expression) override { return expression.evaluate(scope_); }

 private:
  const Scope& scope_;
};

// Nothing if the manifest gives none. Throws for a result outside (0, 1].
std::optional<double> efficiency_of(const Solver& solver, Evaluator& values);
// 1 if the manifest gives none. Throws for a result that is not above 0.
double work_of(const Solver& solver, Evaluator& values);

// Adds the launch and the entry point of each kernel that runs.
void add_launches(const ProgramSpec& spec, Evaluator& values, Program& program);

// `macros` are those of the parameters, and come first. Unroll factors are still macros in the result.
Program evaluate_program(const ProgramSpec& spec, const Scope& scope, std::vector<Macro> macros);

// For `params`, whose values are in the scope.
std::vector<Macro> macros_of(std::span<const std::string> params, const Scope& scope);

// The solver's kernels, as `evaluate_program` gives them.
Program evaluate_kernels(const Solver& solver, const Scope& scope);

// Declares the unroll factors, where the solver follows Kernel Tuner's conventions.
void apply_conventions(const Solver& solver, Program& program);

}  // namespace tunefarm
