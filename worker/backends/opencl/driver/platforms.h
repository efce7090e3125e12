#pragma once

#include "common/protocol/executor.h"
#include "worker/backends/opencl/driver/api.h"

namespace tunefarm::opencl {

struct Found {
  Handle platform = nullptr;
  Handle device = nullptr;
  DeviceInfo info;
  Toolchain toolchain;

  [[nodiscard]] Owned open_context() const;
};

// A worker has one toolchain, so it uses the devices of one driver: those that TUNEFARM_OPENCL_DEVICES numbers, or else
// that of the first GPU, or else of the CPU with the most cores.
struct Machine {
  std::vector<Found> chosen;
  std::vector<std::string> passed_over;  // For people.
};

// Throws Error, with what to do, if there is no device.
Machine find_devices();

}  // namespace tunefarm::opencl
