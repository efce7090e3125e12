#pragma once

#include <vector>

#include "worker/agent/agent.h"
#include "worker/agent/measurer.h"

namespace tunefarm::worker {

// One target that a worker claims jobs for.
struct Lane {
  Target target;
  std::vector<DeviceSlot> slots;  // Empty for a worker that only compiles.
};

// What a worker has to work with on this machine.
struct Site {
  Toolchain toolchain;
  std::string why_no_kernels;  // If not empty, only solvers that need no compiler of the back end's can run.
  std::vector<Lane> lanes;
  std::vector<Descriptor> device_locks;

  [[nodiscard]] std::vector<DeviceInfo> devices() const;
};

// Locks the GPUs that are free and sorts the devices, or the targets to compile for, into lanes. Throws InputError
// for targets that do not suit the options, and Error if there is no device.
Site occupy_site(const WorkerOptions& options, const executor::Description& description, const fs::path& lock_folder);

// The cores that this process may run on.
int usable_cores();

}  // namespace tunefarm::worker
