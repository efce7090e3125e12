#pragma once

#include "worker/verify/loaded_program.h"
#include "worker/verify/stronger_sets.h"

namespace tunefarm::executor {

// What the configs of one problem are run on and compared with.
class PreparedProblem {
 public:
  // Allocates and fills the tensors. Throws Error if the device has too little memory.
  PreparedProblem(Device& device, Checker* checker, std::vector<Tensor> tensors, std::uint64_t seed, Pulse pulse,
                  Announce announce);
  PreparedProblem(const PreparedProblem&) = delete;
  PreparedProblem& operator=(const PreparedProblem&) = delete;

  // Runs and checks the reference. Call it once, and go on only if it returns Prepared.
  Reply find_expectations(const Prepare& request, Interpreter& python);

  LoadedProgram load(const Runnable& program) { return {device_, fixture_, program, pulse_}; }

  // The time that programs have spent loading and running since the last call.
  Millis take_running_time() { return std::exchange(fixture_.running, {}); }

  InputSet& plain() { return plain_; }
  // That of the exact pass; null if there is none.
  InputSet* signs() { return signs_ ? &*signs_ : nullptr; }
  // Null unless the reference takes any inputs.
  StrongerSets* stronger() { return stronger_ ? &*stronger_ : nullptr; }

  // For all later runs.
  void use(const InputSet& set) { fixture_.load(set.inputs); }

  struct Passed {
    double error = 0;          // The largest, as a share of what is allowed.
    std::uint64_t digest = 0;  // Equal for runs whose outputs have the same bits; may be 0 unless it was asked for.
  };
  // Checks the last run, which was on `set`. This may run the reference, once for each set.
  std::variant<Passed, Rejection> check(InputSet& set, const Tolerance& tolerance, bool with_digest);

  // What vouches for a config that passes; `none` unless every output is checked.
  [[nodiscard]] Verification verification() const;
  // Whether every output has an element in which the exact pass, which must exist, would show a dropped term.
  [[nodiscard]] bool shows_dropped_terms(double slack) const;
  // See Judge::admits_narrow_types.
  [[nodiscard]] bool admits_narrow_types(const Tolerance& tolerance) const {
    return judge_.admits_narrow_types(tolerance);
  }

 private:
  std::optional<Rejection> answer(InputSet& set, const Checks& checks);
  std::optional<Rejection> prepare_exact_pass(const Checks& checks);

  Device& device_;
  Pulse pulse_;
  Announce announce_;
  std::uint64_t seed_;
  std::vector<Tensor> tensors_;  // Their content is in `plain_`.
  Fixture fixture_;
  InputSet plain_;
  Judge judge_;
  std::optional<ReferenceDriver> reference_;
  std::optional<InputSet> signs_;
  std::optional<StrongerSets> stronger_;
};

}  // namespace tunefarm::executor
