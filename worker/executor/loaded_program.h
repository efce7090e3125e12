#pragma once

#include "worker/executor/fixture.h"

namespace tunefarm::executor {

// A program on the device, bound to one fixture at a time. Calls throw LaunchError where it is at fault.
class LoadedProgram {
 public:
  LoadedProgram(Device& device, Fixture& fixture, const Runnable& program, const Pulse& pulse)
      : program_{program}, pulse_{pulse}, module_{device.load(program.object)} {
    bind(fixture);
  }

  void bind(Fixture& fixture) {
    fixture_ = &fixture;
    calls_ = fixture.bind(program_);
    for (const auto& [symbol, tensor] : program_.constants) module_->write_constant(symbol, fixture.content_of(tensor));
    pulse_();
  }

  // See Module::order_threads.
  bool order_threads(ThreadOrder order) { return module_->order_threads(order); }

  // Every run starts from the same memory, so that none can profit from the one before.
  Millis run(Poison poison, TimingMode mode = TimingMode::warm) {
    fixture_->reset(poison);
    const Millis time = module_->run(calls_, mode);
    pulse_();
    return time;
  }

 private:
  const Runnable& program_;
  const Pulse& pulse_;
  std::unique_ptr<Module> module_;
  Fixture* fixture_ = nullptr;
  std::vector<KernelCall> calls_;
};

}  // namespace tunefarm::executor
