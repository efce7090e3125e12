#include "worker/backends/hip/runtime.h"

#include "worker/backends/device.h"

namespace tunefarm::gpu {
namespace {

// Of hipDeviceAttribute_t.
enum class Attribute { l2_bytes = 19, max_threads = 56, compute_units = 63, shared_bytes = 74, warp_size = 87 };

// Room for any version of hipDeviceProp_t, which starts with the product's name.
struct alignas(8) Properties {
  std::array<char, 4096> bytes{};
};

// The runtime reports only L2. Behind it MI300 and MI350 have an Infinity Cache of 256 MiB, and Radeons one of up to
// 128 MiB. The last figure covers the L2 of the rest, which old runtimes give as 0.
std::size_t largest_cache_of(std::string_view arch) {
  if (arch.starts_with("gfx94") || arch.starts_with("gfx95")) return 256U << 20;
  return (arch.starts_with("gfx1") ? 128U : 8U) << 20;
}

class HipRuntime final : public Runtime {
 public:
  explicit HipRuntime(const Library& library) : version_{"HIP " + library.version()} {
    bind_shared_calls(library);
    bind_own_calls(library);
    try {
      call(init_, 0);
      call(count_devices_, &device_count_);
      if (device_count_ < 1) throw Error{"the runtime counts none"};
    } catch (const Error& error) {
      throw Error{
          "no AMD GPU is usable ({}); check that the amdgpu driver is loaded, that this user may open /dev/kfd and "
          "/dev/dri (groups render and video), and that HIP_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES leave a device",
          error.what()};
    }
  }

  [[nodiscard]] std::string version() const override { return version_; }
  [[nodiscard]] int device_count() const override { return device_count_; }

  [[nodiscard]] DeviceInfo describe(int position) const override {
    Properties properties;
    call(get_properties_, &properties, position);
    std::array<char, 64> pci_address{};
    call(get_pci_address_, pci_address.data(), static_cast<int>(pci_address.size()) - 1, position);
    return {.target = {.backend = Backend::hip,
                       .arch = &properties.bytes.at(arch_offset_),
                       .compute_units = attribute(Attribute::compute_units, position),
                       .product = properties.bytes.data(),
                       .limits = {.warp_size = attribute(Attribute::warp_size, position),
                                  .shared_bytes = attribute(Attribute::shared_bytes, position),
                                  .max_threads = attribute(Attribute::max_threads, position)}},
            .uid = pci_address.data()};
  }

  [[nodiscard]] std::size_t cache_bytes(int position) const override {
    const std::size_t by_family = largest_cache_of(describe(position).target.arch);
    return std::max<std::size_t>(by_family, attribute(Attribute::l2_bytes, position));
  }

  void select(int position) override { call(set_device_, position); }

 private:
  // No AMD GPU has clusters, so such a launch does not get here.
  void launch_jointly(const GpuLaunch& launch) const override {
    if (launch_cooperative_.address == nullptr)
      throw executor::LaunchError{"a cooperative launch needs ROCm 5.5 or later"};
    call<Suspect::kernel>(launch_cooperative_, launch.function, launch.grid[0], launch.grid[1], launch.grid[2],
                          launch.block[0], launch.block[1], launch.block[2], launch.shared_bytes, launch.stream,
                          launch.parameters);
  }

  void bind_shared_calls(const Library& library) {
    library.bind(api_.memory_info, "hipMemGetInfo");
    library.bind(api_.allocate, "hipMalloc");
    library.bind(api_.free, "hipFree");
    library.bind(api_.copy_in, "hipMemcpyHtoDAsync");
    library.bind(api_.copy_out, "hipMemcpyDtoHAsync");
    library.bind(api_.fill, "hipMemsetD8Async");
    library.bind(api_.create_stream, "hipStreamCreateWithFlags");
    library.bind(api_.destroy_stream, "hipStreamDestroy");
    library.bind(api_.synchronize, "hipStreamSynchronize");
    library.bind(api_.add_callback, "hipStreamAddCallback");
    library.bind(api_.create_event, "hipEventCreateWithFlags");
    library.bind(api_.destroy_event, "hipEventDestroy");
    library.bind(api_.record_event, "hipEventRecord");
    library.bind(api_.elapsed_time, "hipEventElapsedTime");
    library.bind(api_.load_module, "hipModuleLoadData");
    library.bind(api_.unload_module, "hipModuleUnload");
    library.bind(api_.find_function, "hipModuleGetFunction");
    library.bind(api_.find_variable, "hipModuleGetGlobal");
    library.bind(api_.launch, "hipModuleLaunchKernel");
    api_.end_of_launch_options = 3;
  }

  void bind_own_calls(const Library& library) {
    library.bind(init_, "hipInit");
    library.bind(count_devices_, "hipGetDeviceCount");
    library.bind(set_device_, "hipSetDevice");
    library.bind(get_attribute_, "hipDeviceGetAttribute");
    library.bind(get_pci_address_, "hipDeviceGetPCIBusId");
    // ROCm 6 changed the struct, and gave the call that fills the new one a new name.
    const bool since_6 = library.has("hipGetDevicePropertiesR0600");
    library.bind(get_properties_, since_6 ? "hipGetDevicePropertiesR0600" : "hipGetDeviceProperties");
    arch_offset_ = since_6 ? 1160 : 396;
    // hipEventDisableSystemFence. Without it, writing the caches back to the host is timed too.
    if (since_6) api_.timing_event_flags = 0x20000000;
    if (library.has("hipModuleLaunchCooperativeKernel"))
      library.bind(launch_cooperative_, "hipModuleLaunchCooperativeKernel");
    error_name_ = reinterpret_cast<decltype(error_name_)>(library.address_of("hipGetErrorName"));
  }

  [[nodiscard]] int attribute(Attribute which, int position) const {
    int value = 0;
    call(get_attribute_, &value, which, position);
    return value;
  }

  [[nodiscard]] std::string status_name(int status) const override { return error_name_(status); }

  Function<unsigned> init_;
  Function<int*> count_devices_;
  Function<int> set_device_;
  Function<int*, Attribute, int> get_attribute_;
  Function<char*, int, int> get_pci_address_;
  Function<Properties*, int> get_properties_;
  Function<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**>
      launch_cooperative_;
  const char* (*error_name_)(int) = nullptr;
  std::size_t arch_offset_ = 0;  // Of gcnArchName.
  std::string version_;
  int device_count_ = 0;
};

}  // namespace

std::unique_ptr<Runtime> open_hip_runtime(const fs::path& folder) {
  const auto library = Library::in_folder(folder, {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"});
  if (!library) throw Error{"{} holds hiprtc but no libamdhip64; install the HIP runtime there", folder.string()};
  return std::make_unique<HipRuntime>(*library);
}

}  // namespace tunefarm::gpu
