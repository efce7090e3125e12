#pragma once

#include "worker/verify/references/reference.h"

namespace tunefarm::executor {

// Gets the expectations of input sets from a reference. Calls leave their set's inputs in the fixture, and throw
// LaunchError where the reference is at fault.
class ReferenceDriver {
 public:
  ReferenceDriver(std::unique_ptr<Reference> reference, const ReferenceContext& context, Announce announce);

  [[nodiscard]] bool takes_any_inputs() const { return reference_->takes_any_inputs(); }
  [[nodiscard]] Reference& source() const { return *reference_; }

  // Gives the set an expectation for each output, or says why it cannot.
  std::optional<Rejection> answer(InputSet& set);

  // Runs it on the set again, for a look at the outputs.
  std::optional<Rejection> repeat(const InputSet& set, Poison poison);

  // Finds how far each expected element moves when the inputs are nudged. It takes several runs.
  void measure_sensitivity(InputSet& set, std::uint64_t seed);

  // Of its first run, which is on the plain inputs, and of its last.
  [[nodiscard]] Millis plain_time() const { return plain_time_.value_or(Millis{}); }
  [[nodiscard]] Millis last_time() const { return last_time_; }

  // What ReferenceRun::inputs calls them.
  static int number_of(const InputRecipe& recipe);

 private:
  // With a recipe, the run is announced.
  std::optional<Rejection> run(const Inputs& inputs, Poison poison, const InputRecipe* recipe);
  [[nodiscard]] Memory read(std::size_t tensor) const;

  Fixture& fixture_;
  std::span<const Tensor> tensors_;
  const Pulse& pulse_;
  Announce announce_;
  std::unique_ptr<Reference> reference_;
  std::optional<Millis> plain_time_;
  Millis last_time_{};
};

}  // namespace tunefarm::executor
