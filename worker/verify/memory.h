#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "common/protocol/serve.h"

namespace tunefarm::executor {

struct DeviceCopy;

// A tensor's elements in this process. They are not zeroed: for a large tensor that would be long without a pulse.
class Memory {
 public:
  Memory() = default;
  explicit Memory(std::size_t size) : bytes_{std::make_unique_for_overwrite<std::byte[]>(size)}, size_{size} {}

  [[nodiscard]] std::span<std::byte> bytes() { return {bytes_.get(), size_}; }
  [[nodiscard]] std::span<const std::byte> bytes() const { return {bytes_.get(), size_}; }

  // What a Checker keeps of it. Once there is any, the bytes must not change.
  mutable std::shared_ptr<DeviceCopy> on_device;

 private:
  std::unique_ptr<std::byte[]> bytes_;
  std::size_t size_ = 0;
};

// Visits [0, size) in pieces that hold whole elements of any type, with a pulse after each.
inline void for_each_piece(std::size_t size, const Pulse& pulse,
                           const std::function<void(std::size_t offset, std::size_t size)>& visit) {
  constexpr std::size_t piece = 1 << 20;
  for (std::size_t offset = 0; offset < size; offset += piece) {
    visit(offset, std::min(piece, size - offset));
    pulse();
  }
}

}  // namespace tunefarm::executor
