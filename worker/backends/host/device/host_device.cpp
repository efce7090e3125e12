#include "worker/backends/host/device/host_device.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cstring>
#include <ctime>
#include <map>

#include "common/base/files.h"
#include "common/base/text.h"
#include "spec/unit/unit.h"
#include "worker/backends/host/device/host_buffer.h"
#include "worker/backends/host/device/scheduler.h"
#include "worker/backends/host/device/shared_memory.h"

namespace tunefarm::host {
namespace {

// What follows "key:" in a file such as /proc/cpuinfo; empty if the key is absent.
std::string field_of(const fs::path& file, std::string_view key) {
  std::string value;
  for_each_line(file, [&](std::string_view line, long /*number*/) {
    const std::size_t colon = line.find(':');
    if (value.empty() && trim(line.substr(0, colon)) == key) value = trim(line.substr(colon + 1));
  });
  return value;
}

std::string architecture() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("sse4.2")) return "x86-64";
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2")) {
    return "x86-64-v2";
  }
  return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") ? "x86-64-v4" : "x86-64-v3";
#else
  return "aarch64";
#endif
}

Millis thread_time() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return std::chrono::seconds{now.tv_sec} + std::chrono::nanoseconds{now.tv_nsec};
}

// The loader tells only in words whether the machine has run out of something.
[[noreturn]] void fail_to_load(std::string_view reason) {
  for (const std::string_view sign : {"failed to map", "cannot map", "annot allocate", "out of memory", "open files"}) {
    if (reason.find(sign) != std::string_view::npos) throw Error{"cannot load a code object: {}", reason};
  }
  throw executor::LaunchError{"cannot load the code object: {}", reason};
}

class HostDevice final : public executor::Device {
 public:
  // Half of what is available, since verifying keeps a second copy of every tensor.
  [[nodiscard]] std::size_t free_bytes() const override {
    return std::stoull(field_of("/proc/meminfo", "MemAvailable")) * 1024 / 2;
  }
  std::unique_ptr<executor::Buffer> allocate(std::size_t size) override { return std::make_unique<HostBuffer>(size); }
  std::unique_ptr<executor::Module> load(const Bytes& object) override;

  Scheduler& scheduler() { return scheduler_; }

  // The cache that cores share is left alone: it is too large to sweep before every run, and not ours.
  void evict_private_caches() const {
    const volatile char* bytes = sweep_.data();
    for (std::size_t at = 0; at < sweep_.size(); at += 64) std::ignore = +bytes[at];
  }

 private:
  Scheduler scheduler_;
  std::vector<char> sweep_ = std::vector<char>(4 << 20, 1);
};

class HostModule final : public executor::Module {
 public:
  HostModule(HostDevice& device, Bytes object)
      : device_{device}, object_{std::move(object)}, file_{memfd_create("kernels", MFD_CLOEXEC)} {
    if (!file_.is_open()) throw_errno("cannot create a file in memory");
    write_all(file_.get(), object_.data);
    library_.reset(dlopen(file_.proc_path().c_str(), RTLD_NOW | RTLD_LOCAL));
    if (!library_) fail_to_load(dlerror());
  }

  void write_constant(const std::string& symbol, std::span<const std::byte> data) override {
    const std::string exported = constant_export_name(symbol);
    const auto* constant = static_cast<const TunefarmConstant*>(dlsym(library_.get(), exported.c_str()));
    if (constant == nullptr) throw executor::LaunchError{"the code object has no __constant__ variable '{}'", symbol};
    check_constant(symbol, constant->size, data.size());
    std::ranges::copy(data, std::bit_cast<std::byte*>(constant->address));
  }

  bool order_threads(executor::ThreadOrder order) override {
    order_ = order;
    return true;
  }

  void poison_own_memory(executor::Poison poison) override { poison_ = poison; }

  Millis run(std::span<const executor::KernelCall> calls, TimingMode mode) override {
    for (const executor::KernelCall& call : calls) {
      if (!kernels_.contains(call.symbol)) kernels_.emplace(call.symbol, find_kernel(call.symbol));
      for (const auto memory : kernels_.at(call.symbol).around_shared) std::ranges::fill(memory, byte_of(poison_));
    }
    if (mode == TimingMode::cold) device_.evict_private_caches();
    const Clock::time_point started = Clock::now();
    const Millis used_before = thread_time();
    for (const executor::KernelCall& call : calls) {
      const Kernel& kernel = kernels_.at(call.symbol);
      device_.scheduler().run(*kernel.code, call, kernel.static_shared, order_, poison_);
    }
    // Processor time leaves out the turns of compilers on the same core. Some sandboxes count it in coarse ticks.
    const Millis used = thread_time() - used_before;
    const Millis elapsed = Clock::now() - started;
    return used > Millis::zero() ? std::min(used, elapsed) : elapsed;
  }

 private:
  struct Kernel {
    const TunefarmKernel* code;
    std::vector<std::span<std::byte>> static_shared;
    std::vector<std::span<std::byte>> around_shared;  // Poisoned once for each run, outside its time.
  };
  struct Unload {
    void operator()(void* library) const { dlclose(library); }
  };

  [[nodiscard]] Kernel find_kernel(const std::string& symbol) const {
    Kernel kernel{static_cast<const TunefarmKernel*>(dlsym(library_.get(), symbol.c_str()))};
    Dl_info place{};
    if (kernel.code == nullptr || dladdr(kernel.code, &place) == 0) {
      throw executor::LaunchError{"the code object has no kernel {}", symbol};
    }
    auto* const base = static_cast<std::byte*>(place.dli_fbase);
    const std::vector<SharedVariable> variables = shared_variables(object_);
    for (const SharedVariable& each : variables) kernel.static_shared.emplace_back(base + each.offset, each.size);
    for (const ByteRange& each : surroundings_of(object_, variables)) {
      kernel.around_shared.emplace_back(base + each.offset, each.size);
    }
    return kernel;
  }

  HostDevice& device_;
  Bytes object_;
  Descriptor file_;  // Outlives the library, because the loader knows a library by its path.
  std::unique_ptr<void, Unload> library_;
  std::map<std::string, Kernel> kernels_;
  executor::ThreadOrder order_ = executor::ThreadOrder::ascending;
  executor::Poison poison_ = executor::Poison::nan;
};

std::unique_ptr<executor::Module> HostDevice::load(const Bytes& object) {
  return std::make_unique<HostModule>(*this, object);
}

}  // namespace

std::unique_ptr<executor::Device> open_host_device() { return std::make_unique<HostDevice>(); }

DeviceInfo describe_host_device() {
  const std::string warp = environment("TUNEFARM_HOST_WARP_SIZE");
  if (!warp.empty() && warp != "32" && warp != "64") {
    throw Error{"TUNEFARM_HOST_WARP_SIZE is '{}'; it must be 32 or 64", warp};
  }
  const bool narrow = warp == "32";
  return {.target = {.backend = Backend::host,
                     .arch = architecture() + (narrow ? ":warp32+" : ""),
                     .compute_units = 1,
                     .product = field_of("/proc/cpuinfo", "model name"),
                     .limits = {.warp_size = narrow ? 32 : 64,
                                .shared_bytes = TunefarmKernel::shared_capacity,
                                .max_threads = Scheduler::most_threads}},
          .uid = "cpu"};
}

}  // namespace tunefarm::host
