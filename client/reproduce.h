#pragma once

#include "client/machine.h"
#include "client/store.h"
#include "worker/agent/reproduce.h"

namespace tunefarm::client {

struct ReproduceOptions {
  std::string trial;
  std::optional<std::string> out;  // A new folder, for what a debugger needs.
  BackendOptions backend;
  StoreOptions store;
  bool allow_commands = false;
};

// One run of the trial: the stored one, or the new one.
struct TrialRun {
  std::string run;
  Target target;
  Toolchain toolchain;
  std::string status;
  std::optional<Millis> time;
  std::optional<std::int64_t> samples;
  std::optional<double> error;
  std::optional<std::string> log;
};

struct Reproduction {
  worker::Repetition repetition;
  std::array<TrialRun, 2> runs;  // The stored one, and the new one.
  bool is_rejected = false;
  bool lacks_device = false;  // The trial ran on a device, and here it could only be compiled.
};

// Repeats a stored trial on this machine, and stores nothing.
Reproduction reproduce(const ReproduceOptions& options);

}  // namespace tunefarm::client
