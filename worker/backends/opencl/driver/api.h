#pragma once

#include <cstdint>
#include <memory>

#include "common/base/error.h"
#include "worker/backends/gpu/library.h"

// The part of OpenCL 1.2 that is used, from the ICD loader. Declaring it here keeps OpenCL out of the build.
namespace tunefarm::opencl {

using Handle = void*;
using Owned = std::unique_ptr<void, int (*)(Handle)>;
using Flags = std::uint64_t;
using std::size_t;

enum class Status : int {
  device_not_found = -1,
  device_not_available = -2,
  no_device_memory = -4,
  out_of_resources = -5,
  no_host_memory = -6,
  invalid_build_options = -43,
  invalid_kernel_name = -46,
  invalid_argument_size = -51,
  invalid_work_group_size = -54,
  invalid_work_item_size = -55,
  no_platform = -1001
};

enum class Info : unsigned {
  platform_name = 0x902,
  device_type = 0x1000,
  compute_units = 0x1002,
  largest_work_group = 0x1004,
  largest_allocation = 0x1010,
  cache_bytes = 0x101E,
  global_bytes = 0x101F,
  local_bytes = 0x1023,
  device_name = 0x102B,
  driver_version = 0x102D,
  extensions = 0x1030,
  uuid = 0x106A,
  binary_sizes = 0x1165,
  binaries = 0x1166,
  build_log = 0x1183,
  parameter_count = 0x1191,
  address_space = 0x1196,
  type_name = 0x1198,
  kernel_local_bytes = 0x11B2,
  execution_status = 0x11D3,
  started_at = 0x1282,
  ended_at = 0x1283,
  nvidia_warp_size = 0x4003,
  amd_warp_size = 0x4043,
  pci_address = 0x410F
};

class Failure : public Error {
 public:
  Failure(const char* function, int code);

  Status status;
};

// These throw Failure.
template <class... Args>
class Call {
 public:
  Call(const gpu::Library& loader, const char* name) { loader.bind(function_, name); }

  void operator()(Args... args) const {
    if (const int code = function_.address(args...); code != 0) throw Failure{function_.name, code};
  }

 private:
  gpu::Function<Args...> function_;
};

// One that returns a pointer, and gives its status last.
template <class... Args>
class Get {
 public:
  Get(const gpu::Library& loader, const char* name)
      : name_{name}, get_{reinterpret_cast<void* (*)(Args..., int*)>(loader.address_of(name))} {}

  void* operator()(Args... args) const {
    int code = 0;
    void* result = get_(args..., &code);
    if (code != 0) throw Failure{name_, code};
    return result;
  }

 private:
  const char* name_;
  void* (*get_)(Args..., int*);
};

template <class... Args>
class Create {
 public:
  Create(const gpu::Library& loader, const char* name, const char* release)
      : get_{loader, name}, release_{reinterpret_cast<int (*)(Handle)>(loader.address_of(release))} {}

  Owned operator()(Args... args) const { return own(get_(args...)); }
  [[nodiscard]] Owned own(Handle made) const { return {made, release_}; }

 private:
  Get<Args...> get_;
  int (*release_)(Handle);
};

template <class... Subjects>
class Query {
 public:
  Query(const gpu::Library& loader, const char* name) : call_{loader, name} {}

  template <class T>
  [[nodiscard]] T get(Subjects... subjects, Info what, T value = {}) const {
    call_(subjects..., what, sizeof value, static_cast<void*>(&value), nullptr);
    return value;
  }
  [[nodiscard]] std::string text(Subjects... subjects, Info what) const {
    size_t size = 0;
    call_(subjects..., what, 0, nullptr, &size);
    std::string text(size, '\0');
    if (size > 0) call_(subjects..., what, size, text.data(), nullptr);
    return text.substr(0, text.find('\0'));
  }

 private:
  Call<Subjects..., Info, size_t, void*, size_t*> call_;
};

// A call that queues a command: it takes the queue first, and last the events to wait for and one to return.
template <class... Args>
using Enqueue = Call<Handle, Args..., unsigned, const Handle*, Handle*>;

gpu::Library find_loader();

struct Api {
  gpu::Library loader = find_loader();

  Call<unsigned, Handle*, unsigned*> platforms{loader, "clGetPlatformIDs"};
  Call<Handle, Flags, unsigned, Handle*, unsigned*> devices{loader, "clGetDeviceIDs"};
  Query<Handle> platform_info{loader, "clGetPlatformInfo"};
  Query<Handle> device_info{loader, "clGetDeviceInfo"};
  Create<const std::intptr_t*, unsigned, const Handle*, void*, void*> context{loader, "clCreateContext",
                                                                              "clReleaseContext"};
  Create<Handle, Handle, Flags> queue{loader, "clCreateCommandQueue", "clReleaseCommandQueue"};

  Create<Handle, Flags, size_t, void*> buffer{loader, "clCreateBuffer", "clReleaseMemObject"};
  Create<Handle, Flags, unsigned, const void*> sub_buffer{loader, "clCreateSubBuffer", "clReleaseMemObject"};
  Enqueue<Handle, unsigned, size_t, size_t, const void*> write{loader, "clEnqueueWriteBuffer"};
  Enqueue<Handle, unsigned, size_t, size_t, void*> read{loader, "clEnqueueReadBuffer"};
  Enqueue<Handle, const void*, size_t, size_t, size_t> fill{loader, "clEnqueueFillBuffer"};
  Get<Handle, Handle, unsigned, Flags, size_t, size_t, unsigned, const Handle*, Handle*> map{loader,
                                                                                             "clEnqueueMapBuffer"};
  Enqueue<Handle, void*> unmap{loader, "clEnqueueUnmapMemObject"};

  Create<Handle, unsigned, const char**, const size_t*> program_from_source{loader, "clCreateProgramWithSource",
                                                                            "clReleaseProgram"};
  Create<Handle, unsigned, const Handle*, const size_t*, const char**, int*> program_from_binary{
      loader, "clCreateProgramWithBinary", "clReleaseProgram"};
  Call<Handle, unsigned, const Handle*, const char*, void*, void*> build{loader, "clBuildProgram"};
  Query<Handle> program_info{loader, "clGetProgramInfo"};
  Query<Handle, Handle> build_info{loader, "clGetProgramBuildInfo"};

  Create<Handle, const char*> kernel{loader, "clCreateKernel", "clReleaseKernel"};
  Query<Handle> kernel_info{loader, "clGetKernelInfo"};
  Query<Handle, unsigned> parameter_info{loader, "clGetKernelArgInfo"};
  Query<Handle, Handle> work_group_info{loader, "clGetKernelWorkGroupInfo"};
  Call<Handle, unsigned, size_t, const void*> set_argument{loader, "clSetKernelArg"};
  Enqueue<Handle, unsigned, const size_t*, const size_t*, const size_t*> launch{loader, "clEnqueueNDRangeKernel"};

  Create<Handle> user_event{loader, "clCreateUserEvent", "clReleaseEvent"};
  Call<Handle, int> set_user_event{loader, "clSetUserEventStatus"};
  Query<Handle> event_info{loader, "clGetEventInfo"};
  Query<Handle> profile{loader, "clGetEventProfilingInfo"};
  Call<Handle> flush{loader, "clFlush"};
  Call<Handle> finish{loader, "clFinish"};
};

// Loaded at the first call. Throws Error, with what to do, if there is no loader.
const Api& api();

}  // namespace tunefarm::opencl
