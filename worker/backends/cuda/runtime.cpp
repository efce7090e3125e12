#include "worker/backends/cuda/runtime.h"

#include <fmt/ranges.h>

#include "worker/backends/device.h"

namespace tunefarm::gpu {
namespace {

// Of CUdevice_attribute. `shared_bytes` is the most that a kernel can opt in to.
enum class Attribute {
  max_threads = 1,
  warp_size = 10,
  compute_units = 16,
  l2_bytes = 38,
  major = 75,
  minor = 76,
  shared_bytes = 97,
};

// Of CUfunction_attribute.
enum class Permission { dynamic_shared_bytes = 8, large_clusters = 14 };

// CUlaunchAttribute.
struct LaunchAttribute {
  enum Kind : std::uint64_t { cooperative = 2, cluster = 4 } kind;
  std::array<unsigned, 16> value;
};

// CUlaunchConfig.
struct LaunchConfig {
  std::array<unsigned, 3> grid, block;
  unsigned shared_bytes;
  Handle stream;
  const LaunchAttribute* attributes;
  unsigned attribute_count;
};

using Uuid = std::array<unsigned char, 16>;

class CudaRuntime final : public Runtime {
 public:
  CudaRuntime(const Library& library, int compiler_major) : file_version_{library.version()} {
    bind_shared_calls(library);
    bind_own_calls(library);
    try {
      call(init_, 0);
      call(count_devices_, &device_count_);
      if (device_count_ < 1) throw Error{"the driver counts none"};
    } catch (const Error& error) {
      throw Error{
          "no NVIDIA GPU is usable ({}); check that nvidia-smi lists one and that CUDA_VISIBLE_DEVICES leaves it",
          error.what()};
    }
    call(get_version_, &api_version_);
    if (api_version_ / 1000 < compiler_major) {
      throw Error{"the driver ({}) cannot load code from NVRTC {}; update it, or set CUDA_PATH to a CUDA {} toolkit",
                  version(), compiler_major, api_version_ / 1000};
    }
  }
  CudaRuntime(const CudaRuntime&) = delete;
  CudaRuntime& operator=(const CudaRuntime&) = delete;
  ~CudaRuntime() override {
    if (selected_) release(release_context_, *selected_);
  }

  [[nodiscard]] std::string version() const override {
    return fmt::format("CUDA {}.{} driver {}", api_version_ / 1000, api_version_ % 1000 / 10, file_version_);
  }
  [[nodiscard]] int device_count() const override { return device_count_; }

  [[nodiscard]] DeviceInfo describe(int position) const override {
    const int device = device_at(position);
    std::array<char, 256> product{};
    call(get_name_, product.data(), static_cast<int>(product.size()) - 1, device);
    Uuid uuid{};
    call(get_uuid_, &uuid, device);
    const int major = attribute(Attribute::major, device);
    const int minor = attribute(Attribute::minor, device);
    return {.target = {.backend = Backend::cuda,
                       .arch = fmt::format("sm_{}{}", major, minor),
                       .compute_units = attribute(Attribute::compute_units, device),
                       .product = product.data(),
                       .limits = {.warp_size = attribute(Attribute::warp_size, device),
                                  .shared_bytes = attribute(Attribute::shared_bytes, device),
                                  .max_threads = attribute(Attribute::max_threads, device)}},
            .uid = fmt::format("GPU-{:02x}", fmt::join(uuid, ""))};
  }

  [[nodiscard]] std::size_t cache_bytes(int position) const override {
    return std::max(attribute(Attribute::l2_bytes, device_at(position)), 1 << 20);
  }

  void select(int position) override {
    const int device = device_at(position);
    Handle context = nullptr;
    call(retain_context_, &context, device);
    selected_ = device;
    call(set_context_, context);
  }

  void allow(Handle function, unsigned shared_bytes, const Extent& cluster) const override {
    constexpr std::int64_t largest_portable_cluster = 8;
    if (shared_bytes > 0)
      call<Suspect::kernel>(permit_, function, Permission::dynamic_shared_bytes, static_cast<int>(shared_bytes));
    if (cluster[0] * cluster[1] * cluster[2] > largest_portable_cluster)
      call<Suspect::kernel>(permit_, function, Permission::large_clusters, 1);
  }

 private:
  void launch_jointly(const GpuLaunch& launch) const override {
    if (launch_with_.address == nullptr)
      throw executor::LaunchError{"this launch needs the driver of CUDA 11.8 or later"};
    std::vector<LaunchAttribute> attributes;
    if (launch.is_cooperative) attributes.push_back({LaunchAttribute::cooperative, {1}});
    if (const auto [x, y, z] = launch.cluster; x * y * z > 1)
      attributes.push_back({LaunchAttribute::cluster, {x, y, z}});
    const LaunchConfig config{launch.grid,   launch.block,      launch.shared_bytes,
                              launch.stream, attributes.data(), static_cast<unsigned>(attributes.size())};
    call<Suspect::kernel>(launch_with_, &config, launch.function, launch.parameters, launch.options);
  }

  // The names without _v2 take 32-bit sizes and addresses.
  void bind_shared_calls(const Library& library) {
    library.bind(api_.memory_info, "cuMemGetInfo_v2");
    library.bind(api_.allocate, "cuMemAlloc_v2");
    library.bind(api_.free, "cuMemFree_v2");
    library.bind(api_.copy_in, "cuMemcpyHtoDAsync_v2");
    library.bind(api_.copy_out, "cuMemcpyDtoHAsync_v2");
    library.bind(api_.fill, "cuMemsetD8Async");
    library.bind(api_.create_stream, "cuStreamCreate");
    library.bind(api_.destroy_stream, "cuStreamDestroy_v2");
    library.bind(api_.synchronize, "cuStreamSynchronize");
    library.bind(api_.add_callback, "cuStreamAddCallback");
    library.bind(api_.create_event, "cuEventCreate");
    library.bind(api_.destroy_event, "cuEventDestroy_v2");
    library.bind(api_.record_event, "cuEventRecord");
    library.bind(api_.elapsed_time,
                 library.has("cuEventElapsedTime_v2") ? "cuEventElapsedTime_v2" : "cuEventElapsedTime");
    library.bind(api_.load_module, "cuModuleLoadData");
    library.bind(api_.unload_module, "cuModuleUnload");
    library.bind(api_.find_function, "cuModuleGetFunction");
    library.bind(api_.find_variable, "cuModuleGetGlobal_v2");
    library.bind(api_.launch, "cuLaunchKernel");
    api_.end_of_launch_options = 0;
  }

  void bind_own_calls(const Library& library) {
    library.bind(init_, "cuInit");
    library.bind(get_version_, "cuDriverGetVersion");
    library.bind(count_devices_, "cuDeviceGetCount");
    library.bind(get_device_, "cuDeviceGet");
    library.bind(get_name_, "cuDeviceGetName");
    // The later call tells the instances of a partitioned GPU apart.
    library.bind(get_uuid_, library.has("cuDeviceGetUuid_v2") ? "cuDeviceGetUuid_v2" : "cuDeviceGetUuid");
    library.bind(get_attribute_, "cuDeviceGetAttribute");
    library.bind(retain_context_, "cuDevicePrimaryCtxRetain");
    library.bind(release_context_, "cuDevicePrimaryCtxRelease_v2");
    library.bind(set_context_, "cuCtxSetCurrent");
    library.bind(error_name_, "cuGetErrorName");
    library.bind(permit_, "cuFuncSetAttribute");
    if (library.has("cuLaunchKernelEx")) library.bind(launch_with_, "cuLaunchKernelEx");
  }

  [[nodiscard]] int device_at(int position) const {
    int device = 0;
    call(get_device_, &device, position);
    return device;
  }

  [[nodiscard]] int attribute(Attribute which, int device) const {
    int value = 0;
    call(get_attribute_, &value, which, device);
    return value;
  }

  [[nodiscard]] std::string status_name(int status) const override {
    const char* name = nullptr;
    return error_name_.address(status, &name) == 0 ? name : "an unnamed error";
  }

  Function<unsigned> init_;
  Function<int*> get_version_;
  Function<int*> count_devices_;
  Function<int*, int> get_device_;
  Function<char*, int, int> get_name_;
  Function<Uuid*, int> get_uuid_;
  Function<int*, Attribute, int> get_attribute_;
  Function<Handle*, int> retain_context_;
  Function<int> release_context_;
  Function<Handle> set_context_;
  Function<int, const char**> error_name_;
  Function<Handle, Permission, int> permit_;
  Function<const LaunchConfig*, Handle, void**, void**> launch_with_;
  std::string file_version_;
  int api_version_ = 0;  // 12040 is 12.4.
  int device_count_ = 0;
  std::optional<int> selected_;
};

}  // namespace

std::unique_ptr<Runtime> open_cuda_runtime(int compiler_major) {
  // It comes with the kernel driver, never with the toolkit.
  const auto library = Library::on_loader_path({"libcuda.so.1"});
  if (!library) {
    throw Error{
        "libcuda.so.1 is not on the loader's path; install the NVIDIA driver, or start the container with the GPUs"};
  }
  return std::make_unique<CudaRuntime>(*library, compiler_major);
}

}  // namespace tunefarm::gpu
