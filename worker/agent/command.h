#pragma once

#include "worker/agent/executor_process.h"
#include "worker/agent/job.h"

// Running the programs of command solvers.
namespace tunefarm::worker {

// The settings under which a program sees just the device at `position` of those that this process sees. None unless
// the back end is a GPU's.
std::vector<std::string> settings_for_device(Backend backend, int position);

// Runs the program once, in a folder and a process group that are gone when this returns. Throws Abandoned, or Error if
// it cannot be started.
Outcome run_command(const CommandPlan& plan, const HeldJob& held, int device_position);

}  // namespace tunefarm::worker
