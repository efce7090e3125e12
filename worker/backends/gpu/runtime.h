#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include "common/domain/plan.h"
#include "worker/backends/gpu/library.h"

namespace tunefarm::gpu {

using Handle = void*;
using Address = std::uint64_t;

// The calls that HIP and the CUDA driver API share, argument for argument.
struct Api {
  Function<std::size_t*, std::size_t*> memory_info;
  Function<Address*, std::size_t> allocate;
  Function<Address> free;
  Function<Address, const void*, std::size_t, Handle> copy_in;
  Function<void*, Address, std::size_t, Handle> copy_out;
  Function<Address, unsigned char, std::size_t, Handle> fill;
  Function<Handle*, unsigned> create_stream;
  Function<Handle> destroy_stream;
  Function<Handle> synchronize;
  Function<Handle, void (*)(Handle, int, void*), void*, unsigned> add_callback;
  Function<Handle*, unsigned> create_event;
  Function<Handle> destroy_event;
  Function<Handle, Handle> record_event;
  Function<float*, Handle, Handle> elapsed_time;
  Function<Handle*, const void*> load_module;
  Function<Handle> unload_module;
  Function<Handle*, Handle, const char*> find_function;
  Function<Address*, std::size_t*, Handle, const char*> find_variable;
  Function<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**, void**> launch;
  std::uintptr_t end_of_launch_options = 0;
  unsigned timing_event_flags = 0;
};

struct GpuLaunch {
  Handle function = nullptr;
  std::array<unsigned, 3> grid{}, block{}, cluster{};
  unsigned shared_bytes = 0;
  bool is_cooperative = false;
  Handle stream = nullptr;
  void** parameters = nullptr;  // A cooperative launch takes its arguments so, and any other through `options`.
  void** options = nullptr;
};

// Who is at fault when a status does not tell.
enum class Suspect { machine, kernel };

// Whether a status of either vendor (they share their numbers) makes a LaunchError.
bool blames_kernel(int status, Suspect suspect);

// A vendor's initialised runtime. Use it from one thread.
class Runtime {
 public:
  virtual ~Runtime() = default;

  [[nodiscard]] virtual std::string version() const = 0;
  // At least 1: with no device a runtime cannot be made.
  [[nodiscard]] virtual int device_count() const = 0;
  [[nodiscard]] virtual DeviceInfo describe(int position) const = 0;
  // An upper bound on the device's last-level cache.
  [[nodiscard]] virtual std::size_t cache_bytes(int position) const = 0;
  // Directs the calls of `api` to a device. Call once.
  virtual void select(int position) = 0;

  // Lets a function have so much dynamic shared memory, and such clusters.
  virtual void allow(Handle /*function*/, unsigned /*shared_bytes*/, const Extent& /*cluster*/) const {}
  // Queues it. Throws as `call` does.
  void launch(const GpuLaunch& launch) const;

  [[nodiscard]] const Api& api() const { return api_; }

  // Throws LaunchError or Error if the call fails, and Error if a release has failed before.
  template <Suspect suspect = Suspect::machine, class... Args>
  void call(const Function<Args...>& function, std::type_identity_t<Args>... args) const {
    check_releases();
    check(function.name, function.address(args...), suspect);
  }

  // For destructors: a failure is logged, and thrown by the next `call`.
  template <class T>
  void release(const Function<T>& function, T resource) const {
    note_release(function.name, function.address(resource));
  }

 protected:
  [[nodiscard]] virtual std::string status_name(int status) const = 0;
  // For a cooperative launch, or one with clusters.
  virtual void launch_jointly(const GpuLaunch& launch) const = 0;

  Api api_;

 private:
  [[nodiscard]] std::string failure(const char* function, int status) const;
  void check(const char* function, int status, Suspect suspect) const;
  void check_releases() const;
  void note_release(const char* function, int status) const;

  mutable std::string failed_release_;
};

}  // namespace tunefarm::gpu
