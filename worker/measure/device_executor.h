#pragma once

#include "common/protocol/serve.h"
#include "worker/backends/device.h"

namespace tunefarm::executor {

class Checker;
class Interpreter;

// An executor that really runs kernels. Verifying and timing are written here once, over Device.
class DeviceExecutor : public Executor {
 public:
  DeviceExecutor();
  ~DeviceExecutor() override;
  Reply prepare(const Prepare& request, const Pulse& pulse) final;
  Reply evaluate(const Evaluate& request, const Pulse& pulse) final;

 protected:
  // Called once. The device must own whatever it needs, because it outlives the derived executor's members.
  virtual std::unique_ptr<Device> open_device(int position) = 0;
  // It outlives the device.
  Interpreter& python();
  // Only during `prepare` and `evaluate`.
  void pulse();
  // Whether `compile` and the device take the Checker's kernels.
  [[nodiscard]] virtual bool can_check_on_device() const { return false; }

 private:
  Checker* checker_for(std::span<const Tensor> tensors);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tunefarm::executor
