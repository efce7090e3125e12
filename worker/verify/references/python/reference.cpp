#include "worker/verify/references/reference.h"

#include "worker/python/interpreter.h"

namespace tunefarm::executor {
namespace {

// The user's Python functions: one that gives the outputs, one that checks them, or both.
class PythonReference final : public Reference {
 public:
  PythonReference(const PythonCode& code, const ReferenceContext& context)
      : python_{context.python},
        tensors_{context.tensors},
        has_reference_{!code.reference.empty()},
        has_check_{!code.check.empty()} {}

  // A check alone cannot tell which inputs are fit.
  [[nodiscard]] bool takes_any_inputs() const override { return has_reference_; }
  [[nodiscard]] bool has_own_check() const override { return has_check_; }

  Run run(const Inputs& inputs, Poison poison, const std::function<void()>& starting) override {
    hand_over(inputs, poison);
    starting();
    try {
      return {python_.run_reference()};
    } catch (const LaunchError& error) {
      if (error.fault != Fault::raised) throw;
      return {.rejection = Rejection{error.fault, error.what()}};
    }
  }

  void read(std::size_t tensor, Memory& copy) const override { python_.take(Copy::expected, tensor, copy.bytes()); }

  std::optional<std::string> check(const InputSet& set, const Outputs& got) override {
    std::vector<Memory> outputs(tensors_.size());
    // All are read first, because reading from a GPU goes through the same exchange.
    for (std::size_t at = 0; at < tensors_.size(); ++at) {
      if (set.outputs[at]) got.read(at, outputs[at] = Memory{tensors_[at].bytes()});
    }
    hand_over(set.inputs, Poison::nan);
    for (std::size_t at = 0; at < tensors_.size(); ++at) {
      if (!set.outputs[at]) continue;
      python_.give(Copy::expected, at, set.outputs[at]->values());
      python_.give(Copy::got, at, outputs[at].bytes());
    }
    return python_.run_check();
  }

 private:
  void hand_over(const Inputs& inputs, Poison poison) {
    for (std::size_t at = 0; at < tensors_.size(); ++at) {
      if (inputs[at]) {
        python_.give(Copy::arguments, at, inputs[at]->bytes());
      } else {
        python_.give(Copy::arguments, at, std::vector(tensors_[at].bytes(), byte_of(poison)));
      }
    }
  }

  Interpreter& python_;
  std::span<const Tensor> tensors_;
  bool has_reference_;
  bool has_check_;
};

}  // namespace

std::unique_ptr<Reference> open_python_reference(const Prepare& request, const ReferenceContext& context) {
  if (!request.python || (request.python->code.reference.empty() && request.python->code.check.empty())) return nullptr;
  return std::make_unique<PythonReference>(request.python->code, context);
}

}  // namespace tunefarm::executor
