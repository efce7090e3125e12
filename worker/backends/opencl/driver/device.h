#pragma once

#include "common/protocol/serve.h"
#include "worker/backends/opencl/driver/memory.h"

namespace tunefarm::opencl {

// `pulse` is called while the driver compiles at a kernel's first launch.
std::unique_ptr<executor::Device> open_device(const Found& found, Access access, executor::Pulse pulse);

}  // namespace tunefarm::opencl
