#pragma once

#include <map>

#include "worker/backends/device.h"
#include "worker/backends/opencl/driver/platforms.h"

namespace tunefarm::opencl {

enum class Access {
  copying,  // Each read and write is a command, and waits for it.
  mapping   // Buffers are mapped between launches. Where the device's memory is the host's, that spares most waits.
};

// What the buffers and modules of a device share.
struct Queue {
  Queue(const Found& found, Access chosen);

  Handle device;
  Access access;
  Owned context;
  Owned handle;
  size_t allocated = 0;  // OpenCL does not tell how much memory is free.
};

class ClBuffer final : public executor::Buffer {
 public:
  ClBuffer(Queue& queue, size_t size);
  ClBuffer(const ClBuffer&) = delete;
  ClBuffer& operator=(const ClBuffer&) = delete;
  ~ClBuffer() override;

  // What a kernel is given for the part from `offset` on. Call it before each launch, which needs it unmapped.
  [[nodiscard]] Handle lend(size_t offset) const;
  // Queues the mapping that the next read or write would wait for. The caller must then wait for the queue.
  void take_back() const;
  // As pack_arguments wants it. Only the place of a pointer matters here.
  [[nodiscard]] static std::uint64_t address() { return 0; }

  void write(size_t offset, std::span<const std::byte> data) override;
  void read(size_t offset, std::span<std::byte> data) const override;
  void fill(size_t offset, size_t size, std::byte value) override;

 private:
  // Null unless the access is by mapping.
  [[nodiscard]] std::byte* mapped() const;
  void unmap() const;

  Queue& queue_;
  size_t size_;
  Owned memory_;
  mutable std::map<size_t, Owned> parts_;
  mutable std::byte* mapped_ = nullptr;
};

}  // namespace tunefarm::opencl
