#include "worker/verify/references/reference.h"

#include "worker/verify/loaded_program.h"

namespace tunefarm::executor {
namespace {

// A kernel that runs on the same device and the same guarded tensors as the configs.
class KernelReference final : public Reference {
 public:
  KernelReference(Runnable code, const ReferenceContext& context)
      : fixture_{context.fixture}, code_{std::move(code)}, program_{context.device, fixture_, code_, context.pulse} {}

  [[nodiscard]] bool takes_any_inputs() const override { return true; }
  Run run(const Inputs& /*inputs*/, Poison poison, const std::function<void()>& starting) override {
    return {program_.run(poison, TimingMode::warm, starting), fixture_.check_memory()};
  }
  void read(std::size_t tensor, Memory& copy) const override { fixture_.read(tensor, copy); }

 private:
  Fixture& fixture_;
  Runnable code_;
  LoadedProgram program_;
};

}  // namespace

std::unique_ptr<Reference> open_kernel_reference(const Prepare& request, const ReferenceContext& context) {
  return request.reference ? std::make_unique<KernelReference>(*request.reference, context) : nullptr;
}

}  // namespace tunefarm::executor
