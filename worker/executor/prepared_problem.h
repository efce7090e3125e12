#pragma once

#include "worker/executor/loaded_program.h"

namespace tunefarm::executor {

// What the configs of one problem are run on and compared with.
class PreparedProblem {
 public:
  // Allocates and fills the tensors. Throws Error if the device has too little memory.
  PreparedProblem(Device& device, const Prepare& request, Pulse pulse);

  // Runs and checks the reference. Call it once, with the same request, and go on only if it returns Prepared.
  Reply find_expectations(const Prepare& request);

  // On the random inputs.
  LoadedProgram load(const Runnable& program) { return {device_, uniform_, program, pulse_}; }
  Fixture& uniform() { return uniform_; }
  // That of the exact pass; null if there is none.
  Fixture* signs() { return signs_.get(); }
  // A second set of random inputs; null if there is none.
  Fixture* others() { return others_.get(); }

 private:
  std::optional<Rejection> adopt_run(LoadedProgram& reference, Fixture& fixture, const Prepare& request);
  std::optional<Rejection> prepare_exact_pass(LoadedProgram& reference, const Prepare& request);
  std::optional<Rejection> prepare_other_inputs(LoadedProgram& reference, const Prepare& request);
  [[nodiscard]] bool has_room_for_more(const Prepare& request) const;

  Device& device_;
  Pulse pulse_;
  Workspace workspace_;
  Fixture uniform_;
  std::unique_ptr<Fixture> signs_;
  std::unique_ptr<Fixture> others_;
};

}  // namespace tunefarm::executor
