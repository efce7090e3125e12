#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "common/domain/plan.h"
#include "common/domain/trial.h"
#include "worker/verify/poison.h"

namespace tunefarm::executor {

// The kernel is at fault: it could not be loaded or launched, or it faulted. Any other Error is the machine's.
class LaunchError : public Error {
 public:
  using Error::Error;

  Fault fault = Fault::launch_failed;
};

// Device memory, aligned to 256 bytes and freed on destruction. Every call is complete when it returns.
class Buffer {
 public:
  virtual ~Buffer() = default;
  virtual void write(std::size_t offset, std::span<const std::byte> data) = 0;
  virtual void read(std::size_t offset, std::span<std::byte> data) const = 0;
  virtual void fill(std::size_t offset, std::size_t size, std::byte value) = 0;
  // Where a device can tell that an access beyond this buffer is what ends the process, it first prints the line for
  // that side.
  virtual void explain_faults(const std::string& /*before*/, const std::string& /*after*/) {}
};

// The part of a buffer from `offset`, a multiple of 256, to its end. The buffer is of the device that runs the kernel.
struct BufferArgument {
  const Buffer* buffer = nullptr;
  std::size_t offset = 0;
};

// A scalar is as the kernel reads it: 1, 2, 4 or 8 bytes.
using KernelArgument = std::variant<Bytes, BufferArgument>;

// Arguments as a kernel finds them: each aligned to its size, with no padding after the last.
struct PackedArguments {
  std::string bytes;
  std::vector<std::size_t> offsets;

  void add(std::string_view value) {
    if (value.empty()) throw LaunchError{"a kernel argument is empty"};
    bytes.resize((bytes.size() + value.size() - 1) / value.size() * value.size());
    offsets.push_back(bytes.size());
    bytes += value;
  }
};

// For a device whose kernels take pointers, and whose class of buffers has `address()`.
template <class DeviceBuffer>
PackedArguments pack_arguments(std::span<const KernelArgument> arguments) {
  PackedArguments packed;
  for (const KernelArgument& argument : arguments) {
    if (const auto* part = std::get_if<BufferArgument>(&argument)) {
      const std::uint64_t address = static_cast<const DeviceBuffer*>(part->buffer)->address() + part->offset;
      packed.add({reinterpret_cast<const char*>(&address), sizeof address});
    } else {
      packed.add(std::get<Bytes>(argument).data);
    }
  }
  return packed;
}

// One of a kernel's parameters, which may be several of the call's arguments.
struct KernelParameter {
  std::size_t first_argument = 0;
  std::size_t struct_bytes = 0;  // These two are as in an Argument.
  bool is_local = false;
};

struct KernelCall {
  std::string symbol;
  Extent grid{};
  Extent block{};
  std::int64_t shared_bytes = 0;
  std::vector<KernelArgument> arguments;
  Extent cluster{1, 1, 1};
  bool is_cooperative = false;
  std::vector<KernelParameter> parameters;  // OpenCL and a cooperative launch need them.
};

enum class ThreadOrder { ascending, descending };

// A loaded code object, unloaded on destruction.
class Module {
 public:
  virtual ~Module() = default;
  // Copies `data` to the start of a __constant__ variable. Throws LaunchError if there is none, or it is too small.
  virtual void write_constant(const std::string& symbol, std::span<const std::byte> data) = 0;
  // Runs the calls in order and waits for them. Returns their time on the device, without the latency of launching.
  virtual Millis run(std::span<const KernelCall> calls, TimingMode mode) = 0;
  // Whether the next run may spend its time compiling.
  [[nodiscard]] virtual bool may_compile() const { return false; }
  // For a library's solver that has run: the workspace that it took for itself.
  [[nodiscard]] virtual std::optional<std::int64_t> workspace_bytes() const { return std::nullopt; }
  // For later runs, on a device that runs a block's threads one after another. Any other returns false.
  virtual bool order_threads(ThreadOrder /*order*/) { return false; }
  // For later runs: what the module's own memory starts as, where that can be set, such as a block's shared memory.
  virtual void poison_own_memory(Poison /*poison*/) {}

 protected:
  static void check_constant(const std::string& symbol, std::size_t size, std::size_t needed) {
    if (needed <= size) return;
    throw LaunchError{"the __constant__ variable '{}' has {} bytes, too few for its tensor of {}", symbol, size,
                      needed};
  }
};

// All that verifying and timing need of a back end. Outlives its buffers and modules.
class Device {
 public:
  virtual ~Device() = default;
  [[nodiscard]] virtual std::size_t free_bytes() const = 0;
  virtual std::unique_ptr<Buffer> allocate(std::size_t size) = 0;
  // For the tensor at this position, which starts `start` bytes into the buffer.
  virtual std::unique_ptr<Buffer> allocate_for(std::size_t /*tensor*/, std::size_t size, std::size_t /*start*/) {
    return allocate(size);
  }
  virtual std::unique_ptr<Module> load(const Bytes& object) = 0;
};

}  // namespace tunefarm::executor
