#pragma once

#include "worker/backends/device.h"
#include "worker/verify/bounds.h"
#include "worker/verify/memory.h"

namespace tunefarm::executor {

// The bytes of a buffer from `begin` to `end`.
struct Stretch {
  const Buffer* buffer = nullptr;
  std::size_t begin = 0;
  std::size_t end = 0;
};

// Checks memory on the device, and copies back only a summary. It can only clear: whatever it doubts is copied back and
// judged on the host.
class Checker {
 public:
  // For the target's compiler.
  static Compile request_for(const Target& target);
  // What `examine` finds for these bytes in a stretch that starts at `begin`.
  static std::uint64_t digest_of(std::span<const std::byte> bytes, std::size_t begin = 0);
  // The same for a whole tensor, worked out once.
  static std::uint64_t digest_of(const Memory& content, const Pulse& pulse);

  // Throws Error unless its kernels work on the device.
  Checker(Device& device, const Target& target, const Compiled& code);

  struct Question {
    Stretch stretch;
    const Buffer* expected = nullptr;  // From `resident`; null to get only the digest.
    DataType type = DataType::u8;
    Bounds bounds;
  };
  struct Finding {
    std::optional<double> error;  // The largest, as a share of what is allowed; nothing if it is in doubt.
    std::uint64_t digest = 0;
  };
  std::vector<Finding> examine(std::span<const Question> questions);

  // Call it when a problem's tensors are allocated. Copies may then take a quarter of the memory that is left.
  void set_budget() { kept_free_ = device_.free_bytes() / 4 * 3; }
  // A copy on the device, which lives as long as `content`. Null, now and later, if there is no room.
  const Buffer* resident(const Memory& content, const Pulse& pulse);
  // Fills the stretch from that copy. False if there is none, or if a kernel has damaged it.
  bool restore(const Stretch& stretch, const Memory& content, const Pulse& pulse);

 private:
  [[nodiscard]] KernelCall call_on(std::size_t kernel, const Stretch& stretch) const;

  Device& device_;
  std::unique_ptr<Module> module_;
  std::vector<CompiledKernel> kernels_;
  std::int64_t block_;
  std::int64_t most_blocks_;
  std::unique_ptr<Buffer> summary_;
  std::size_t slots_ = 0;
  std::size_t kept_free_ = 0;
};

}  // namespace tunefarm::executor
