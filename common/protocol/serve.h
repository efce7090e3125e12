#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "common/protocol/executor.h"

namespace tunefarm::executor {

// Tells the worker that the executor is still making progress. Call it often; see Alive.
using Pulse = std::function<void()>;

// One back end's or one solver kind's answers to the protocol. An exception becomes Trouble.
class Executor {
 public:
  virtual ~Executor() = default;
  virtual Description describe() { refuse(Describe::tag); }
  virtual Reply compile(const Compile& /*request*/) { refuse(Compile::tag); }
  virtual Reply prepare(const Prepare& /*request*/, const Pulse& /*pulse*/) { return Prepared{}; }
  virtual Reply evaluate(const Evaluate& /*request*/, const Pulse& /*pulse*/) { refuse(Evaluate::tag); }
  virtual Reply ask_miopen(const AskMiopen& /*request*/, const Pulse& /*pulse*/) { refuse(AskMiopen::tag); }

  // Where a ReferenceRun is sent, at once. Without this call it goes nowhere.
  void announce_to(std::function<void(const ReferenceRun&)> listener) { listener_ = std::move(listener); }

 protected:
  void announce(const ReferenceRun& run) const {
    if (listener_) listener_(run);
  }

 private:
  [[noreturn]] static void refuse(std::string_view tag) { throw Error{"this executor does not answer '{}'", tag}; }

  std::function<void(const ReferenceRun&)> listener_;
};

// For an executor that starts programs. If its worker dies, nobody else would stop them, so the executor then kills its
// whole process group.
void kill_group_when_orphaned();

// Call it with the shell-style status of a program that has ended. When a batch system sends SIGTERM to a whole job,
// the program may die just before this executor does. This waits for that signal, so that no crash is reported.
void wait_if_terminated(int status);

// An executor program's `main`: answers requests until standard input ends. If `make` throws, every request is
// answered with Trouble.
int serve(const std::function<std::unique_ptr<Executor>()>& make);

}  // namespace tunefarm::executor
