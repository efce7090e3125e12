#include "worker/backends/opencl/driver/api.h"

namespace tunefarm::opencl {
namespace {

std::string_view meaning_of(Status status) {
  switch (status) {
    case Status::device_not_available: return ": the device is not available";
    case Status::no_device_memory: return ": the device is out of memory";
    case Status::out_of_resources: return ": the kernel needs more than the device has, or it faulted";
    case Status::no_host_memory: return ": the host is out of memory";
    case Status::invalid_build_options: return ": the compiler does not take these options";
    case Status::invalid_argument_size: return ": an argument has another size than the kernel's parameter";
    case Status::invalid_work_group_size: return ": the kernel or the device does not allow this work-group size";
    case Status::invalid_work_item_size: return ": the work-group is over the device's limit on one axis";
    default: return "";
  }
}

}  // namespace

Failure::Failure(const char* function, int code)
    : Error{"{} gave error {}{}", function, code, meaning_of(static_cast<Status>(code))},
      status{static_cast<Status>(code)} {}

gpu::Library find_loader() {
  if (auto library = gpu::Library::on_loader_path({"libOpenCL.so.1", "libOpenCL.so"})) return *library;
  throw Error{
      "libOpenCL.so.1 is not on the loader's path; install it and a driver (on Debian, ocl-icd-libopencl1, and "
      "pocl-opencl-icd for the CPU)"};
}

const Api& api() {
  static const Api loaded;
  return loaded;
}

}  // namespace tunefarm::opencl
