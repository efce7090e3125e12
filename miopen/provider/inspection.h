#pragma once

#include "miopen/provider/launcher.h"

// Finding out what MIOpen is behind the prefix, and which GPUs it sees.
namespace tunefarm::miopen {

struct RocmGpu {
  Target target;
  std::string uuid;
  int pci_address = 0;  // Bus, device and function, without the domain.
};

// The GPUs in what `rocminfo` printed, in HIP's order.
std::vector<RocmGpu> read_rocminfo(std::string_view text);

// Runs one tiny convolution on each kind of GPU. Throws Error, with advice, if MIOpen cannot be used.
executor::Description inspect(executor::DriveMiopen request, const executor::Pulse& pulse);

}  // namespace tunefarm::miopen
