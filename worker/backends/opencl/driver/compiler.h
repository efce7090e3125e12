#pragma once

#include "worker/backends/opencl/driver/platforms.h"

namespace tunefarm::opencl {

// Compiled, with the program's binary, or Rejected.
executor::Reply compile(const executor::Compile& request, Handle context, Handle device);

}  // namespace tunefarm::opencl
