#pragma once

#include <memory>

#include "worker/backends/gpu/runtime.h"

namespace tunefarm::gpu {

// The HIP runtime in `folder`. Throws Error, with what to do, if it is missing or sees no device.
std::unique_ptr<Runtime> open_hip_runtime(const fs::path& folder);

}  // namespace tunefarm::gpu
