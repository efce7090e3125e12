#pragma once

#include "worker/backends/device.h"

namespace tunefarm::host {

// Between fences, so that a stray access beyond the guard bands faults instead of damaging the executor.
class HostBuffer final : public executor::Buffer {
 public:
  explicit HostBuffer(std::size_t size);
  HostBuffer(const HostBuffer&) = delete;
  HostBuffer& operator=(const HostBuffer&) = delete;
  ~HostBuffer() override;

  [[nodiscard]] std::uint64_t address() const { return reinterpret_cast<std::uint64_t>(data()); }
  void write(std::size_t offset, std::span<const std::byte> bytes) override;
  void read(std::size_t offset, std::span<std::byte> bytes) const override;
  void fill(std::size_t offset, std::size_t size, std::byte value) override;
  void explain_faults(const std::string& before, const std::string& after) override;

 private:
  [[nodiscard]] std::byte* data() const;

  std::size_t mapped_;
  std::byte* start_;
};

}  // namespace tunefarm::host
