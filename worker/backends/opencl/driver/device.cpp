#include "worker/backends/opencl/driver/device.h"

#include <ctime>
#include <map>
#include <thread>

namespace tunefarm::opencl {
namespace {

using executor::KernelCall;
using executor::LaunchError;

constexpr int complete = 0;
constexpr int running = 1;

// Holds back the launches that wait for it until it is destroyed, so that the device then runs them with no gaps.
class Gate {
 public:
  explicit Gate(const Queue& queue) : event_{api().user_event(queue.context.get())} {}
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() {
    try {
      api().set_user_event(event_.get(), complete);
    } catch (const Failure& failure) {
      std::fputs(failure.what(), stderr);  // The launches then never end, and this is in the log of that hang.
    }
  }

  [[nodiscard]] Handle event() const { return event_.get(); }

 private:
  Owned event_;
};

// Runs `action`, and blames the kernel for a failure unless that is plainly the machine's.
auto blaming_kernel(const auto& action) {
  try {
    return action();
  } catch (const Failure& failure) {
    const Status status = failure.status;
    if (status == Status::no_host_memory || status == Status::no_device_memory ||
        status == Status::device_not_available)
      throw;
    LaunchError error{"{}", failure.what()};
    if (status == Status::invalid_work_group_size || status == Status::invalid_work_item_size)
      error.fault = Fault::cannot_launch;
    if (status == Status::invalid_argument_size) error.fault = Fault::bad_arguments;
    throw LaunchError{error};
  }
}

class ClModule final : public executor::Module {
 public:
  ClModule(const Queue& queue, const Bytes& binary, const executor::Pulse& pulse, std::function<void()> flush_cache)
      : queue_{queue}, pulse_{pulse}, program_{load(queue, binary)}, flush_cache_{std::move(flush_cache)} {}

  Millis run(std::span<const KernelCall> calls, TimingMode mode) override {
    if (mode == TimingMode::cold) flush_cache_();
    return blaming_kernel([&] {
      const size_t known = kernels_.size();
      const std::vector<Owned> events = launch_all(calls);
      for (const KernelCall& call : calls) {
        for (const executor::KernelArgument& argument : call.arguments) {
          if (const auto* part = std::get_if<executor::BufferArgument>(&argument))
            static_cast<const ClBuffer*>(part->buffer)->take_back();
        }
      }
      api().flush(queue_.handle.get());
      if (kernels_.size() > known) wait_out_compiling(events);
      api().finish(queue_.handle.get());
      for (const Owned& event : events) {
        if (const int status = status_of(event); status < 0) throw Failure{"the kernel's run", status};
      }
      const auto start = api().profile.get<std::uint64_t>(events.front().get(), Info::started_at);
      const auto end = api().profile.get<std::uint64_t>(events.back().get(), Info::ended_at);
      return Millis{std::chrono::nanoseconds{static_cast<std::int64_t>(end - start)}};
    });
  }

  [[nodiscard]] bool may_compile() const override { return kernels_.empty(); }

  void write_constant(const std::string& symbol, std::span<const std::byte> /*data*/) override {
    throw LaunchError{"OpenCL cannot fill the variable '{}'; pass it as an argument", symbol};
  }

 private:
  static Owned load(const Queue& queue, const Bytes& binary) {
    const char* data = binary.data.data();
    const size_t size = binary.data.size();
    Owned program = api().program_from_binary(queue.context.get(), 1, &queue.device, &size, &data, nullptr);
    api().build(program.get(), 1, &queue.device, "", nullptr, nullptr);
    return program;
  }

  static int status_of(const Owned& event) { return api().event_info.get<int>(event.get(), Info::execution_status); }

  std::vector<Owned> launch_all(std::span<const KernelCall> calls) {
    std::optional<Gate> gate;
    // A CPU's driver may run a kernel within the call that launches it, and would wait for the gate for ever.
    if (calls.size() > 1 && queue_.access == Access::copying) gate.emplace(queue_);
    std::vector<Owned> events;
    for (const KernelCall& call : calls) {
      if (!kernels_.contains(call.symbol))
        kernels_.emplace(call.symbol, api().kernel(program_.get(), call.symbol.c_str()));
      Handle kernel = kernels_.at(call.symbol).get();
      set_arguments(kernel, call);
      std::array<size_t, 3> local{}, global{};
      for (size_t axis = 0; axis < 3; ++axis) {
        local.at(axis) = static_cast<size_t>(call.block.at(axis));
        global.at(axis) = local.at(axis) * static_cast<size_t>(call.grid.at(axis));
      }
      const unsigned axes = global[2] > 1 ? 3 : global[1] > 1 ? 2 : 1;
      Handle opened = gate && events.empty() ? gate->event() : nullptr;
      Handle event = nullptr;
      api().launch(queue_.handle.get(), kernel, axes, nullptr, global.data(), local.data(), opened != nullptr ? 1 : 0,
                   opened != nullptr ? &opened : nullptr, &event);
      events.push_back(api().user_event.own(event));
    }
    return events;
  }

  static void set_arguments(Handle kernel, const KernelCall& call) {
    const executor::PackedArguments packed = executor::pack_arguments<ClBuffer>(call.arguments);
    for (unsigned position = 0; const auto& [first, struct_bytes, is_local] : call.parameters) {
      const char* value = &packed.bytes[packed.offsets[first]];
      if (const auto* part = std::get_if<executor::BufferArgument>(&call.arguments[first])) {
        Handle memory = static_cast<const ClBuffer*>(part->buffer)->lend(part->offset);
        api().set_argument(kernel, position++, sizeof memory, static_cast<const void*>(&memory));
      } else if (is_local) {
        std::uint64_t bytes = 0;
        std::copy_n(value, sizeof bytes, reinterpret_cast<char*>(&bytes));
        api().set_argument(kernel, position++, bytes, nullptr);
      } else {
        const size_t own_bytes = std::get<Bytes>(call.arguments[first]).data.size();
        api().set_argument(kernel, position++, std::max(struct_bytes, own_bytes), value);
      }
    }
  }

  // PoCL compiles for the work-group's size between a launch and its start. Some drivers never say that a kernel has
  // started, so only time that this process spends on a core is excused.
  void wait_out_compiling(std::span<const Owned> events) const {
    constexpr std::chrono::seconds longest{executor::most_compiler_seconds};
    const Clock::time_point start = Clock::now();
    for (const Owned& event : events) {
      for (int status = 0; (status = status_of(event)) > complete;) {
        const Millis waited = Clock::now() - start;
        const Millis pause = std::clamp(waited / 50, Millis{0.1}, Millis{20});
        const std::clock_t before = std::clock();
        std::this_thread::sleep_for(pause);
        const std::chrono::duration<double> on_cores{static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC};
        if (status != running && on_cores > pause / 10 && waited < longest) pulse_();
      }
    }
  }

  const Queue& queue_;
  const executor::Pulse& pulse_;
  Owned program_;
  std::function<void()> flush_cache_;
  std::map<std::string, Owned> kernels_;
};

class ClDevice final : public executor::Device {
 public:
  ClDevice(const Found& found, Access access, executor::Pulse pulse) : queue_{found, access}, pulse_{std::move(pulse)} {
    // GPUs' drivers report a cache other than the last, or none.
    const size_t least_cache = found.info.target.hardware() == Hardware::gpu ? 64 << 20 : 0;
    flush_bytes_ = std::min({2 * std::max(info(Info::cache_bytes), least_cache), info(Info::largest_allocation),
                             info(Info::global_bytes) / 16});
  }

  [[nodiscard]] size_t free_bytes() const override {
    const size_t all = info(Info::global_bytes);
    return all - std::min(all, queue_.allocated + (flush_buffer_ ? 0 : flush_bytes_));
  }

  std::unique_ptr<executor::Buffer> allocate(size_t size) override {
    if (const size_t limit = info(Info::largest_allocation); size > limit)
      throw Error{"a buffer of {} bytes is over the device's limit of {}", size, limit};
    return std::make_unique<ClBuffer>(queue_, size);
  }

  std::unique_ptr<executor::Module> load(const Bytes& object) override {
    return blaming_kernel(
        [&] { return std::make_unique<ClModule>(queue_, object, pulse_, [this] { flush_cache(); }); });
  }

 private:
  [[nodiscard]] size_t info(Info what) const { return api().device_info.get<std::uint64_t>(queue_.device, what); }

  void flush_cache() {
    if (!flush_buffer_) flush_buffer_.emplace(queue_, flush_bytes_);
    flush_buffer_->fill(0, flush_bytes_, std::byte{1});
  }

  Queue queue_;
  executor::Pulse pulse_;
  size_t flush_bytes_;
  std::optional<ClBuffer> flush_buffer_;
};

}  // namespace

std::unique_ptr<executor::Device> open_device(const Found& found, Access access, executor::Pulse pulse) {
  return std::make_unique<ClDevice>(found, access, std::move(pulse));
}

}  // namespace tunefarm::opencl
