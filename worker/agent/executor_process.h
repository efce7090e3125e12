#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <variant>

#include "common/base/process.h"
#include "spec/kinds/kind.h"
#include "worker/agent/probe.h"

namespace tunefarm::worker {

// Unwinds the work on a job that is no longer wanted. Not an Error: nothing is wrong, and nothing is to be reported.
struct Abandoned {};

// Why an executor gave no reply. It is no longer running.
struct Death {
  Fault fault = Fault::crashed;  // Or timed_out, or too_much_output.
  std::string log;               // What happened, then the end of its standard error.
  bool from_outside = false;     // Something else killed it, as the kernel does when memory runs out.
};

using Answer = std::variant<executor::Reply, Death>;

// The reply, if there is one and it is a `Kind`.
template <class Kind>
Kind* reply_as(Answer& answer) {
  return std::get_if<Kind>(std::get_if<executor::Reply>(&answer));
}

// The value of one of the back end's visibility variables, as its executors get it.
std::string visible_devices(Backend backend, const char* variable);

// The command that starts the back end's executor, with `scratch` for its temporary files.
Command executor_command(const BackendChoice& choice, const fs::path& scratch);

// The same for the kind's own executor, if it has one.
Command executor_command(const BackendChoice& choice, const SolverKind& kind, const fs::path& scratch);

// An executor, started when it is needed and watched from outside. For one thread: the child dies with it.
class ExecutorProcess {
 public:
  // Unless `command` has a base environment, that is `executor_environment()`. Throws InputError as that does.
  explicit ExecutorProcess(Command command);
  ~ExecutorProcess();

  // Gives the executor `patience` from the request, and again from each Alive. If `abandon` is set meanwhile, kills
  // it and throws Abandoned. Trouble also ends it, and is thrown as Error.
  Answer ask(const executor::Request& request, Millis patience, const std::atomic<bool>& abandon);

  // The last that was announced during the last request, if any.
  [[nodiscard]] const std::optional<executor::ReferenceRun>& last_run() const { return last_run_; }

  // The time that it has spent loading and running kernels since the last call, as far as that is known.
  Millis take_running_time() { return std::exchange(running_time_, {}); }

  // False if the next request will start a new one, which has no problem prepared.
  [[nodiscard]] bool running() const;
  void kill();

 private:
  class Child;

  Command command_;
  std::int64_t most_memory_;
  std::unique_ptr<Child> child_;
  std::optional<executor::ReferenceRun> last_run_;
  Millis running_time_{};
};

}  // namespace tunefarm::worker
