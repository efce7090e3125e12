#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "common/protocol/executor.h"

namespace tunefarm::executor {

// Call it as work goes on; see Alive.
using Pulse = std::function<void()>;

// One back end's answers to the protocol. An exception becomes Trouble.
class Executor {
 public:
  virtual ~Executor() = default;
  virtual Description describe() = 0;
  virtual Reply compile(const Compile& request) = 0;
  virtual Reply prepare(const Prepare& request, const Pulse& pulse) = 0;
  virtual Reply evaluate(const Evaluate& request, const Pulse& pulse) = 0;
  virtual Reply drive_miopen(const DriveMiopen& /*request*/, const Pulse& /*pulse*/) {
    throw Error{"only the miopen back end runs MIOpen's solvers"};
  }

  // Where a ReferenceRun is sent, at once. Without this call it goes nowhere.
  void announce_to(std::function<void(const ReferenceRun&)> listener) { listener_ = std::move(listener); }

 protected:
  void announce(const ReferenceRun& run) const {
    if (listener_) listener_(run);
  }

 private:
  std::function<void(const ReferenceRun&)> listener_;
};

// For an executor that starts programs: makes it kill its whole process group once the worker has died, and cannot.
void take_group_along();

// Call it when a program has ended with this status, as a shell gives it. A SIGTERM to every process of a job reaches
// this executor a moment later, which must not report a crash meanwhile.
void await_shared_signal(int status);

// An executor program's `main`: answers requests until standard input ends. If `make` throws, every request is
// answered with Trouble.
int serve(const std::function<std::unique_ptr<Executor>()>& make);

}  // namespace tunefarm::executor
