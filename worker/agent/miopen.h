#pragma once

#include "worker/agent/measurer.h"
#include "worker/agent/steps.h"

// The jobs of `miopen` targets, in which MIOpen compiles, searches, verifies and times.
namespace tunefarm::worker {

// Throws Error, with advice, if MIOpen cannot be used.
executor::Description describe_miopen(const executor::MiopenPrograms& programs);

// Has the driver verify and time a tiny convolution on the device at this position. Throws Error if it cannot.
Millis test_miopen(const executor::MiopenInstall& install, int device, const std::atomic<bool>& abandon);

// Does the whole job on one device, and posts its kernels and its one report. No process and no file is left behind.
// Throws Impossible, Abandoned, or Error where the worker is at fault.
void run_miopen_job(const executor::MiopenInstall& install, const DeviceSlot& slot, const HeldJob& held,
                    Outbox& outbox);

}  // namespace tunefarm::worker
