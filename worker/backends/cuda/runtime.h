#pragma once

#include <memory>

#include "worker/backends/gpu/runtime.h"

namespace tunefarm::gpu {

// The CUDA driver. Throws Error, with what to do, if it is missing, sees no device, or is too old for the code that
// NVRTC of version `compiler_major` makes.
std::unique_ptr<Runtime> open_cuda_runtime(int compiler_major);

}  // namespace tunefarm::gpu
