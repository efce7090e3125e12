#pragma once

#include <memory>

#include "worker/backends/device.h"

namespace tunefarm::host {

// One core of this machine, and its memory.
std::unique_ptr<executor::Device> open_host_device();

// Throws Error if TUNEFARM_HOST_WARP_SIZE is set to anything but 32 or 64.
DeviceInfo describe_host_device();

}  // namespace tunefarm::host
