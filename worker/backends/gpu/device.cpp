#include "worker/backends/gpu/device.h"

#include <future>
#include <map>
#include <optional>
#include <utility>

namespace tunefarm::gpu {
namespace {

using executor::KernelCall;
using executor::LaunchError;

constexpr unsigned non_blocking_stream = 1;
constexpr std::uintptr_t argument_buffer_option = 1;
constexpr std::uintptr_t argument_size_option = 2;
constexpr Millis longest_hold{100};
constexpr std::size_t room_to_load = 16 << 20;

// A resource of the runtime, made by `create(&resource, args...)`.
template <class T, Suspect suspect = Suspect::machine>
class Owned {
 public:
  template <class... Args>
  Owned(const Runtime& runtime, const Function<T>& destroy, const Function<T*, Args...>& create,
        std::type_identity_t<Args>... args)
      : runtime_{runtime}, destroy_{destroy} {
    runtime.call<suspect>(create, &resource_, args...);
  }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { runtime_.release(destroy_, resource_); }

  [[nodiscard]] T get() const { return resource_; }

 private:
  const Runtime& runtime_;
  Function<T> destroy_;
  T resource_{};
};

// The one stream that all work goes through, with what timing on it takes.
struct Stream {
  Stream(const Runtime& owner, std::size_t cache_bytes)
      : runtime{owner},
        api{owner.api()},
        handle{owner, api.destroy_stream, api.create_stream, non_blocking_stream},
        start{owner, api.destroy_event, api.create_event, api.timing_event_flags},
        stop{owner, api.destroy_event, api.create_event, api.timing_event_flags},
        // Twice the cache, since replacement is not strictly by age.
        flush_bytes{2 * cache_bytes},
        flush_buffer{owner, api.free, api.allocate, flush_bytes} {}

  // Queues `function(args..., stream)`.
  template <class Call, class... Args>
  void enqueue(const Call& function, Args... args) const {
    runtime.call(function, args..., handle.get());
  }

  template <Suspect suspect = Suspect::machine>
  void wait() const {
    runtime.call<suspect>(api.synchronize, handle.get());
  }

  const Runtime& runtime;
  const Api& api;
  Owned<Handle> handle;
  Owned<Handle> start;
  Owned<Handle> stop;
  std::size_t flush_bytes;
  Owned<Address> flush_buffer;
};

// Holds back what is queued on the stream until it is destroyed, so that the device then runs it with no gaps. It
// lets go by itself after `longest_hold`, because a runtime may block in a launch until earlier work is done.
class Gate {
 public:
  explicit Gate(const Stream& stream) {
    auto opened = std::make_unique<std::future<void>>(open_.get_future());
    stream.runtime.call(stream.api.add_callback, stream.handle.get(), &hold, opened.get(), 0);
    std::ignore = opened.release();
  }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { open_.set_value(); }

 private:
  static void hold(Handle /*stream*/, int /*status*/, void* data) {
    const std::unique_ptr<std::future<void>> opened{static_cast<std::future<void>*>(data)};
    opened->wait_for(longest_hold);
  }

  std::promise<void> open_;
};

class GpuBuffer final : public executor::Buffer {
 public:
  GpuBuffer(const Stream& stream, std::size_t size)
      : stream_{stream},
        memory_{stream.runtime, stream.api.free, stream.api.allocate, std::max<std::size_t>(size, 1)} {}

  [[nodiscard]] std::uint64_t address() const { return memory_.get(); }

  void write(std::size_t offset, std::span<const std::byte> data) override {
    if (!data.empty()) complete(stream_.api.copy_in, address() + offset, data.data(), data.size());
  }
  void read(std::size_t offset, std::span<std::byte> data) const override {
    if (!data.empty()) complete(stream_.api.copy_out, data.data(), address() + offset, data.size());
  }
  void fill(std::size_t offset, std::size_t size, std::byte value) override {
    if (size > 0) complete(stream_.api.fill, address() + offset, std::to_integer<unsigned char>(value), size);
  }

 private:
  // The plain copy and fill calls may return before the device has finished, so all go through the stream.
  template <class... Args>
  void complete(const Args&... args) const {
    stream_.enqueue(args...);
    stream_.wait();
  }

  const Stream& stream_;
  Owned<Address> memory_;
};

unsigned launch_number(std::int64_t number) {
  if (!std::in_range<unsigned>(number)) throw LaunchError{"{} is out of range for the size of a launch", number};
  return static_cast<unsigned>(number);
}

void* launch_option(std::uintptr_t tag) {
  return reinterpret_cast<void*>(tag);  // NOLINT(performance-no-int-to-ptr): the runtimes define their tags so.
}

class GpuModule final : public executor::Module {
 public:
  GpuModule(const Stream& stream, Bytes object)
      : stream_{stream},
        object_{std::move(object)},
        module_{stream.runtime, stream.api.unload_module, stream.api.load_module, object_.data.data()} {}
  GpuModule(const GpuModule&) = delete;
  GpuModule& operator=(const GpuModule&) = delete;
  // A run that failed part of the way may have left kernels queued.
  ~GpuModule() override { stream_.runtime.release(stream_.api.synchronize, stream_.handle.get()); }

  Millis run(std::span<const KernelCall> calls, TimingMode mode) override {
    const bool first_launch = find_functions(calls);
    {
      // A first launch may load code or grow scratch memory, and wait for the stream to do so.
      std::optional<Gate> gate;
      if (!first_launch) gate.emplace(stream_);
      if (mode == TimingMode::cold) flush_cache();
      stream_.enqueue(stream_.api.record_event, stream_.start.get());
      for (const KernelCall& call : calls) launch(call);
      stream_.enqueue(stream_.api.record_event, stream_.stop.get());
    }
    stream_.wait<Suspect::kernel>();
    float elapsed = 0;
    stream_.runtime.call(stream_.api.elapsed_time, &elapsed, stream_.start.get(), stream_.stop.get());
    return Millis{elapsed};
  }

  void write_constant(const std::string& symbol, std::span<const std::byte> data) override {
    Address address = 0;
    std::size_t size = 0;
    try {
      stream_.runtime.call<Suspect::kernel>(stream_.api.find_variable, &address, &size, module_.get(), symbol.c_str());
    } catch (const LaunchError& error) {
      throw LaunchError{"{}; '{}' must be a __constant__ variable outside any namespace", error.what(), symbol};
    }
    check_constant(symbol, size, data.size());
    if (!data.empty()) stream_.enqueue(stream_.api.copy_in, address, data.data(), data.size());
    stream_.wait();
  }

 private:
  // Returns whether any of them is new.
  bool find_functions(std::span<const KernelCall> calls) {
    const std::size_t known = functions_.size();
    for (const KernelCall& call : calls) {
      if (functions_.contains(call.symbol)) continue;
      Handle function = nullptr;
      stream_.runtime.call<Suspect::kernel>(stream_.api.find_function, &function, module_.get(), call.symbol.c_str());
      functions_.emplace(call.symbol, function);
    }
    for (const KernelCall& call : calls) {
      // Two launches of one kernel may need different amounts, and what is allowed must cover both.
      std::int64_t& allowed = shared_bytes_[call.symbol];
      if (call.shared_bytes > allowed || functions_.size() > known) {
        allowed = std::max(allowed, call.shared_bytes);
        stream_.runtime.allow(functions_.at(call.symbol), launch_number(allowed), call.cluster);
      }
    }
    return functions_.size() > known;
  }

  void flush_cache() const {
    stream_.enqueue(stream_.api.fill, stream_.flush_buffer.get(), std::uint8_t{0}, stream_.flush_bytes);
  }

  void launch(const KernelCall& call) const {
    executor::PackedArguments packed = executor::pack_arguments<GpuBuffer>(call.arguments);
    std::size_t size = packed.bytes.size();
    std::array<void*, 5> options{launch_option(argument_buffer_option), packed.bytes.data(),
                                 launch_option(argument_size_option), &size,
                                 launch_option(stream_.api.end_of_launch_options)};
    std::vector<void*> parameters;
    for (const auto& each : call.parameters) parameters.push_back(&packed.bytes[packed.offsets[each.first_argument]]);
    const auto numbers = [](const Extent& sizes) {
      return std::array{launch_number(sizes[0]), launch_number(sizes[1]), launch_number(sizes[2])};
    };
    stream_.runtime.launch({.function = functions_.at(call.symbol),
                            .grid = numbers(call.grid),
                            .block = numbers(call.block),
                            .cluster = numbers(call.cluster),
                            .shared_bytes = launch_number(call.shared_bytes),
                            .is_cooperative = call.is_cooperative,
                            .stream = stream_.handle.get(),
                            .parameters = call.is_cooperative ? parameters.data() : nullptr,
                            .options = call.is_cooperative || size == 0 ? nullptr : options.data()});
  }

  const Stream& stream_;
  Bytes object_;  // A runtime that loads lazily may still read it.
  Owned<Handle, Suspect::kernel> module_;
  std::map<std::string, Handle> functions_;
  std::map<std::string, std::int64_t> shared_bytes_;
};

class GpuDevice final : public executor::Device {
 public:
  GpuDevice(std::shared_ptr<Runtime> runtime, int position)
      : runtime_{std::move(runtime)}, stream_{*runtime_, runtime_->cache_bytes(position)} {}

  [[nodiscard]] std::size_t free_bytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    runtime_->call(stream_.api.memory_info, &free, &total);
    return free;
  }

  std::unique_ptr<executor::Buffer> allocate(std::size_t size) override {
    return std::make_unique<GpuBuffer>(stream_, size);
  }

  std::unique_ptr<executor::Module> load(const Bytes& object) override {
    try {
      return std::make_unique<GpuModule>(stream_, object);
    } catch (const LaunchError& error) {
      // A loader may give its general failure for a device that is full or gone. Asking a lost one throws.
      const std::size_t available = free_bytes();
      if (available >= object.data.size() + room_to_load) throw;
      throw Error{"{}, with only {} bytes of device memory free", error.what(), available};
    }
  }

 private:
  std::shared_ptr<Runtime> runtime_;
  Stream stream_;
};

}  // namespace

std::unique_ptr<executor::Device> open_device(std::shared_ptr<Runtime> runtime, int position) {
  if (position < 0 || position >= runtime->device_count()) {
    throw Error{"there is no device {}: this process sees {}", position, runtime->device_count()};
  }
  runtime->select(position);
  return std::make_unique<GpuDevice>(std::move(runtime), position);
}

}  // namespace tunefarm::gpu
