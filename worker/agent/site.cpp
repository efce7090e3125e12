#include "worker/agent/site.h"

#include <sched.h>

#include "common/base/log.h"
#include "worker/agent/device_lock.h"

namespace tunefarm::worker {
namespace {

Lane& lane_for(Site& site, const Target& target) {
  const auto found = std::ranges::find(site.lanes, target, &Lane::target);
  return found != site.lanes.end() ? *found : site.lanes.emplace_back(Lane{target});
}

void take_targets(Site& site, const WorkerOptions& options, const executor::Description& description) {
  const Backend backend = options.backend.backend;
  for (const Target& target : options.targets) {
    if (target.backend != backend) {
      throw InputError{"the {} back end cannot compile for {}; choose the {} back end", name_of(backend),
                       target.describe(), name_of(target.backend)};
    }
    lane_for(site, target);
  }
  if (!site.lanes.empty()) return;
  for (const DeviceInfo& device : description.devices) lane_for(site, device.target);
  if (site.lanes.empty() && !traits_of(backend).compiles_by_name())
    throw Error{"there is no {} device to compile for: {}", name_of(backend), description.why_no_devices};
  if (site.lanes.empty()) {
    throw InputError{"there is no {} device here to compile for; name a target, such as {}", name_of(backend),
                     traits_of(backend).old_processor};
  }
}

void take_devices(Site& site, Backend backend, const executor::Description& description, const fs::path& lock_folder) {
  if (description.devices.empty())
    throw Error{"there is no {} device: {}", name_of(backend), description.why_no_devices};
  for (int position = 0; position < std::ssize(description.devices); ++position) {
    const DeviceInfo& device = description.devices[position];
    if (traits_of(backend).fills_device()) {
      std::optional<Descriptor> lock = try_lock_device(lock_folder, device.uid);
      if (!lock) {
        log::warn("skipping device {}: another worker is measuring on it", device.uid);
        continue;
      }
      site.device_locks.push_back(std::move(*lock));
    }
    lane_for(site, device.target).slots.push_back({position, device});
  }
  if (site.lanes.empty()) {
    throw Error{"every {} device is in use by another worker; one worker takes all the GPUs that it can see",
                name_of(backend)};
  }
}

}  // namespace

std::vector<DeviceInfo> Site::devices() const {
  std::vector<DeviceInfo> all;
  for (const Lane& lane : lanes) {
    for (const DeviceSlot& slot : lane.slots) all.push_back(slot.device);
  }
  return all;
}

Site occupy_site(const WorkerOptions& options, const executor::Description& description, const fs::path& lock_folder) {
  Site site{.toolchain = description.toolchain, .why_no_kernels = description.why_no_compiler};
  if (options.duty == Duty::compile_only) {
    take_targets(site, options, description);
  } else if (options.targets.empty()) {
    take_devices(site, options.backend.backend, description, lock_folder);
  } else {
    throw InputError{"a worker that measures serves its devices' targets; name targets only to one that only compiles"};
  }
  return site;
}

int usable_cores() {
  // One set holds 1,024 cores, and the kernel refuses a mask smaller than its own.
  std::array<cpu_set_t, 16> mask{};
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) throw_errno("cannot read the CPU affinity");
  return CPU_COUNT_S(sizeof mask, mask.data());
}

}  // namespace tunefarm::worker
