#pragma once

#include <memory>
#include <span>

#include "worker/backends/device.h"
#include "worker/backends/gpu/runtime.h"

namespace tunefarm::gpu {

// Selects the device at `position` and sets aside the memory that flushes its cache.
std::unique_ptr<executor::Device> open_device(std::shared_ptr<Runtime> runtime, int position);

}  // namespace tunefarm::gpu
