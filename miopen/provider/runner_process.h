#pragma once

#include <span>

#include "miopen/provider/launcher.h"
#include "spec/kinds/miopen/kind.h"

namespace tunefarm::miopen {

// The argument that describes the problem with this key.
std::string problem_for_runner(const std::string& key);

// A running `runner serve`, on one GPU. See miopen/runner/runner.cpp. If it dies, this process ends too, so that the
// worker stores the end of MIOpen's log as the crash of a config.
class RunnerProcess {
 public:
  // The install and the pulse must outlive it.
  RunnerProcess(const Install& install, int device, const executor::Pulse& pulse);

  struct Chosen {
    std::int64_t workspace_bytes = 0;
    std::string log;
  };
  // Has MIOpen compile or load the call's kernels, for later runs. Throws Failure unless it used the call's config.
  Chosen choose(const MiopenCall& call);
  // On x, w, y and the workspace. A first run gets time to compile. Throws Failure.
  Millis run(std::span<const std::uint64_t> addresses, bool is_first);

  // These throw Error.
  std::size_t free_bytes() { return number("memory"); }
  std::uint64_t allocate(std::size_t size) { return number(fmt::format("allocate {}", size)); }
  void free(std::uint64_t address) { ask(fmt::format("free {}", address)); }
  void write(std::uint64_t address, std::span<const std::byte> data);
  void read(std::uint64_t address, std::span<std::byte> data);
  void fill(std::uint64_t address, std::size_t size, std::byte value);

 private:
  // Returns the reply's value, and pulses for up to `patience`. Throws Failure with this fault.
  std::string ask(std::string_view request, std::string_view data = {}, Fault fault = Fault::launch_failed,
                  Millis patience = {});
  std::uint64_t number(std::string_view request);
  void receive(Clock::time_point patient_until);
  ProgramOutput take_log();
  [[noreturn]] void mourn();

  Launcher launcher_;
  const executor::Pulse& pulse_;
  Descriptor log_;
  Descriptor socket_;
  std::optional<Process> process_;
  std::string received_;
  bool has_answered_ = false;
};

}  // namespace tunefarm::miopen
