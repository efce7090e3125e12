#pragma once

#include "worker/verify/guarded_buffer.h"

namespace tunefarm::executor {

// The scratch memory of the program in hand. Call `resize` first.
class Workspace {
 public:
  // `number` is as for a GuardedBuffer.
  Workspace(Device& device, std::size_t number) : device_{device}, number_{number} {}

  // It moves only if the size changes. Throws Error if the device has too little memory.
  void resize(std::size_t size);

  [[nodiscard]] const GuardedBuffer& buffer() const { return *buffer_; }
  // Poisons it and its guard bands.
  void reset(Poison poison);
  // How the program overstepped it, if it did. Repairs the bands.
  std::optional<std::string> take_damage();

 private:
  Device& device_;
  std::size_t number_;
  std::unique_ptr<GuardedBuffer> buffer_;
};

}  // namespace tunefarm::executor
