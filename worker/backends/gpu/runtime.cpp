#include "worker/backends/gpu/runtime.h"

#include "common/base/log.h"
#include "worker/backends/device.h"

namespace tunefarm::gpu {
namespace {

enum Status {
  out_of_memory = 2,
  not_initialized = 3,
  deinitialized = 4,
  device_unavailable = 46,
  no_device = 100,
  invalid_device = 101,
  invalid_context = 201,
  uncorrectable_ecc = 214,
  uncorrectable_nvlink = 220,
  operating_system = 304,
  illegal_address = 700,
  launch_timeout = 702,
  context_destroyed = 709,
  failed_assertion = 710,
  stack_error = 714,
  illegal_instruction = 715,
  misaligned_address = 716,
  invalid_address_space = 717,
  invalid_program_counter = 718,
  launch_failed = 719,
  system_not_ready = 802,
  driver_mismatch = 803,
  unknown = 999,
  runtime_out_of_memory = 1052,  // HIP only.
};

}  // namespace

bool blames_kernel(int status, Suspect suspect) {
  switch (status) {
    // A kernel's fault is reported by whichever call comes next.
    case illegal_address:
    case launch_timeout:
    case failed_assertion:
    case stack_error:
    case illegal_instruction:
    case misaligned_address:
    case invalid_address_space:
    case invalid_program_counter:
    case launch_failed: return true;
    case out_of_memory:
    case runtime_out_of_memory:
    case not_initialized:
    case deinitialized:
    case device_unavailable:
    case no_device:
    case invalid_device:
    case invalid_context:
    case uncorrectable_ecc:
    case uncorrectable_nvlink:
    case operating_system:
    case context_destroyed:
    case system_not_ready:
    case driver_mismatch:
    case unknown: return false;
    default: return suspect == Suspect::kernel;
  }
}

void Runtime::launch(const GpuLaunch& launch) const {
  const auto& [function, grid, block, cluster, shared_bytes, is_cooperative, stream, parameters, options] = launch;
  if (is_cooperative || cluster != std::array{1U, 1U, 1U}) return launch_jointly(launch);
  call<Suspect::kernel>(api_.launch, function, grid[0], grid[1], grid[2], block[0], block[1], block[2], shared_bytes,
                        stream, parameters, options);
}

std::string Runtime::failure(const char* function, int status) const {
  return fmt::format("{} failed: {} ({})", function, status_name(status), status);
}

void Runtime::check(const char* function, int status, Suspect suspect) const {
  if (status == 0) return;
  if (blames_kernel(status, suspect)) throw executor::LaunchError{"{}", failure(function, status)};
  throw Error{"{}", failure(function, status)};
}

void Runtime::check_releases() const {
  if (!failed_release_.empty()) throw Error{"{}", failed_release_};
}

void Runtime::note_release(const char* function, int status) const {
  // After a fault every release fails in the same way.
  if (status == 0 || !failed_release_.empty()) return;
  failed_release_ = failure(function, status);
  log::warn("{}", failed_release_);
}

}  // namespace tunefarm::gpu
