#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "spec/unit/recipe.h"
#include "worker/backends/gpu/runtime.h"
#include "worker/measure/device_executor.h"

namespace tunefarm::gpu {

inline executor::Rejected refuse_entry(const EntryPoint& entry) {
  return {{Fault::compile_failed, fmt::format("{} is not a __global__ function with a body", entry.name)}};
}

// What `hip` and `cuda` share. The runtime is opened only when asked for, so compiling needs no driver.
class GpuExecutor : public executor::DeviceExecutor {
 public:
  executor::Description describe() final;

 protected:
  explicit GpuExecutor(Backend backend) : backend_{backend} {}

  // With its version: "hiprtc 6.3.42134 and hipcc".
  [[nodiscard]] virtual std::string compiler_name() const = 0;
  // Throws Error, with what to do, if there is no runtime, driver or device.
  [[nodiscard]] virtual std::unique_ptr<Runtime> open_runtime() const = 0;

  // The answer to a compile for `processor`, unless it is one of `known`.
  [[nodiscard]] std::optional<executor::Rejected> refuse_unknown(const std::string& processor,
                                                                 std::span<const std::string> known) const;

 private:
  std::unique_ptr<executor::Device> open_device(int position) final;
  [[nodiscard]] bool can_check_on_device() const final { return true; }
  const std::shared_ptr<Runtime>& runtime();

  Backend backend_;
  std::shared_ptr<Runtime> runtime_;
};

// Stands in where the back end's compiler is missing. It describes the devices, which Python can use without that.
class ExecutorWithoutCompiler final : public executor::Executor {
 public:
  ExecutorWithoutCompiler(const Error& why, std::function<std::unique_ptr<Runtime>()> open_runtime)
      : why_{why.what()}, open_runtime_{std::move(open_runtime)} {}

  executor::Description describe() override;
  executor::Reply compile(const executor::Compile& /*request*/) override { throw Error{"{}", why_}; }
  executor::Reply prepare(const executor::Prepare& /*request*/, const executor::Pulse& /*pulse*/) override {
    throw Error{"{}", why_};
  }

 private:
  std::string why_;
  std::function<std::unique_ptr<Runtime>()> open_runtime_;
};

// An executor program's `main`. `open_runtime_alone` is null if the runtime cannot be found without the compiler.
template <class WithCompiler>
int serve(const std::function<std::unique_ptr<Runtime>()>& open_runtime_alone) {
  return executor::serve([&]() -> std::unique_ptr<executor::Executor> {
    try {
      return std::make_unique<WithCompiler>();
    } catch (const Error& error) {
      return std::make_unique<ExecutorWithoutCompiler>(error, open_runtime_alone);
    }
  });
}

}  // namespace tunefarm::gpu
