#pragma once

#include <functional>
#include <memory>

#include "worker/verify/fixture.h"

namespace tunefarm::executor {

class Interpreter;

// Tells the worker of a run that the reference may not survive, or that may take longer than a config's.
using Announce = std::function<void(const ReferenceRun&)>;

// What says which outputs are right. A kind of reference is a folder beside this file, and an entry in reference.cpp.
// Choosing the inputs and judging the configs is the same code for all kinds.
class Reference : public Outputs {
 public:
  struct Run {
    Millis time{};
    std::optional<Rejection> rejection;  // If it misbehaved, as by writing outside a tensor.
  };

  // What the trials that it passes say of themselves.
  [[nodiscard]] virtual Verification verification() const { return Verification::reference; }
  // False if it knows the outputs for the plain inputs alone.
  [[nodiscard]] virtual bool takes_any_inputs() const = 0;
  // Works out the outputs that `read` then gives, with `poison` in any element that it leaves unwritten. The fixture
  // holds the same inputs. It calls `starting` just before anything that may crash or take long. Throws LaunchError
  // where it is at fault.
  virtual Run run(const Inputs& inputs, Poison poison, const std::function<void()>& starting) = 0;

  // Whether it judges a config's outputs by itself, in place of the comparison with a tolerance.
  [[nodiscard]] virtual bool has_own_check() const { return false; }
  // Why the outputs of a run on `set` are wrong, if they are.
  virtual std::optional<std::string> check(const InputSet& /*set*/, const Outputs& /*got*/) { return std::nullopt; }
};

// What a reference may use. All of it outlives the reference.
struct ReferenceContext {
  Device& device;
  Fixture& fixture;
  std::span<const Tensor> tensors;
  const Pulse& pulse;
  Interpreter& python;  // It has the problem prepared, if the request has Python.
  const Announce& announce;
};

// Null if it is not the kind that the request asks for.
using OpenReference = std::unique_ptr<Reference>(const Prepare& request, const ReferenceContext& context);

// Null if the request asks for none.
OpenReference open_reference;

}  // namespace tunefarm::executor
