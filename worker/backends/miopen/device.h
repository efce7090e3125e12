#pragma once

#include "miopen/provider/install.h"
#include "worker/backends/device.h"

namespace tunefarm::miopen {

// To the code that verifies and times, the runner is one more kind of device, and a config of MIOpen's a module. The
// install and the pulse must outlive it.
std::unique_ptr<executor::Device> open_runner(const Install& install, int position, const executor::Pulse& pulse);

}  // namespace tunefarm::miopen
