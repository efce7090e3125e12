#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/domain/plan.h"
#include "common/domain/trial.h"
#include "worker/verify/poison.h"

namespace tunefarm::executor {

// The kernel is at fault: it could not be loaded or launched, or it faulted. Any other Error is the machine's.
class LaunchError : public Error {
 public:
  using Error::Error;
};

// Device memory, aligned to 256 bytes and freed on destruction. Every call is complete when it returns.
class Buffer {
 public:
  virtual ~Buffer() = default;
  // As a kernel sees it.
  [[nodiscard]] virtual std::uint64_t address() const = 0;
  virtual void write(std::size_t offset, std::span<const std::byte> data) = 0;
  virtual void read(std::size_t offset, std::span<std::byte> data) const = 0;
  virtual void fill(std::size_t offset, std::size_t size, std::byte value) = 0;
  // Where a device can tell that an access beyond this buffer is what ends the process, it prints `line` first.
  virtual void explain_overruns(const std::string& /*line*/) {}
};

struct KernelCall {
  std::string symbol;
  Extent grid{};
  Extent block{};
  std::int64_t shared_bytes = 0;
  std::vector<Bytes> arguments;  // Each as the kernel reads it: 1, 2, 4 or 8 bytes.
};

enum class ThreadOrder { ascending, descending };

// A loaded code object, unloaded on destruction.
class Module {
 public:
  virtual ~Module() = default;
  // Copies `data` to the start of a __constant__ variable. Throws LaunchError if there is none, or it is too small.
  void write_constant(const std::string& symbol, std::span<const std::byte> data) {
    const Variable variable = find_constant(symbol);
    if (data.size() > variable.size) {
      throw LaunchError{"the __constant__ variable '{}' has {} bytes, too few for its tensor of {}", symbol,
                        variable.size, data.size()};
    }
    if (!data.empty()) write(variable.address, data);
  }
  // Runs the calls in order and waits for them. Returns their time on the device, without the latency of launching.
  virtual Millis run(std::span<const KernelCall> calls, TimingMode mode) = 0;
  // For later runs, on a device that runs a block's threads one after another. Any other returns false.
  virtual bool order_threads(ThreadOrder /*order*/) { return false; }
  // For later runs, on a device that can set what a block's shared memory starts as.
  virtual void poison_shared_memory(Poison /*poison*/) {}

 protected:
  struct Variable {
    std::uint64_t address = 0;
    std::size_t size = 0;
  };

 private:
  virtual Variable find_constant(const std::string& symbol) = 0;
  virtual void write(std::uint64_t address, std::span<const std::byte> data) = 0;
};

// All that verifying and timing need of a back end. Outlives its buffers and modules.
class Device {
 public:
  virtual ~Device() = default;
  [[nodiscard]] virtual std::size_t free_bytes() const = 0;
  virtual std::unique_ptr<Buffer> allocate(std::size_t size) = 0;
  virtual std::unique_ptr<Module> load(const Bytes& object) = 0;
};

}  // namespace tunefarm::executor
