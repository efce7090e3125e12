#pragma once

#include "worker/verify/fixture.h"

namespace tunefarm::executor {

// A program on the device. It runs on whichever inputs the fixture holds. Calls throw LaunchError where it is at fault.
class LoadedProgram {
 public:
  LoadedProgram(Device& device, Fixture& fixture, const Runnable& program, const Pulse& pulse)
      : fixture_{fixture}, program_{program}, pulse_{pulse} {
    const Clock::time_point start = Clock::now();
    module_ = device.load(program.object);
    fixture_.running += Clock::now() - start;
    pulse_();
  }

  [[nodiscard]] bool may_compile() const { return module_->may_compile(); }
  [[nodiscard]] std::optional<std::int64_t> workspace_bytes() const { return module_->workspace_bytes(); }
  // See Module::order_threads.
  bool order_threads(ThreadOrder order) { return module_->order_threads(order); }

  // Every run starts from the same memory, so that none can profit from the one before. No pulse comes between
  // `before_launch` and the launch.
  Millis run(Poison poison, TimingMode mode = TimingMode::warm, const std::function<void()>& before_launch = {}) {
    if (bound_ != fixture_.version()) bind();
    fixture_.reset(poison);
    module_->poison_own_memory(poison);
    if (before_launch) before_launch();
    const Clock::time_point start = Clock::now();
    const Millis time = module_->run(calls_, mode);
    fixture_.running += Clock::now() - start;
    pulse_();
    return time;
  }

 private:
  void bind() {
    calls_ = fixture_.bind(program_);
    for (const auto& [symbol, tensor] : program_.constants)
      module_->write_constant(symbol, fixture_.content_of(tensor));
    bound_ = fixture_.version();
  }

  Fixture& fixture_;
  const Runnable& program_;
  const Pulse& pulse_;
  std::unique_ptr<Module> module_;
  std::optional<std::uint64_t> bound_;  // The fixture's version that the calls and the constants are for.
  std::vector<KernelCall> calls_;
};

}  // namespace tunefarm::executor
