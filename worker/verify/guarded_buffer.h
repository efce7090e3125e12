#pragma once

#include <optional>

#include "worker/verify/on_device/checker.h"

namespace tunefarm::executor {

// Throws Error unless the device has so many bytes free. `what` is the start of its message: "the workspace needs".
void require_memory(const Device& device, std::string_view what, double bytes);

// Device memory between two guard bands. Offsets leave the bands out.
class GuardedBuffer {
 public:
  static constexpr std::size_t band_bytes = 16384;
  static constexpr std::size_t footprint(std::size_t size) { return size + 2 * band_bytes; }

  // `number` is the tensor's position. The workspace comes after the last.
  GuardedBuffer(Device& device, std::size_t size, DataType type, std::size_t number);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] BufferArgument argument() const { return {buffer_.get(), band_bytes}; }
  [[nodiscard]] Stretch content() const { return {buffer_.get(), band_bytes, band_bytes + size_}; }
  [[nodiscard]] std::array<Stretch, 2> bands() const {
    return {{{buffer_.get(), 0, band_bytes}, {buffer_.get(), band_bytes + size_, footprint(size_)}}};
  }
  // What each of them must hold.
  [[nodiscard]] std::span<const std::byte> band() const { return band_; }
  void write(std::size_t offset, std::span<const std::byte> data) { buffer_->write(band_bytes + offset, data); }
  void read(std::size_t offset, std::span<std::byte> data) const { buffer_->read(band_bytes + offset, data); }
  void fill(std::byte value) { buffer_->fill(band_bytes, size_, value); }
  // Has the device name this buffer, if it can, when an access beyond the bands ends the process. `advice` is for the
  // end.
  void explain_faults(std::string_view name, std::string_view advice = "");

  // They start with Poison::nan. Damage that was not taken is lost if the poison changes.
  void poison_bands(Poison poison);

  // How far the bands were written, if at all: "a write reached 4 bytes before the start of 'y' (1000 bytes)". Repairs
  // the bands.
  std::optional<std::string> take_damage(std::string_view name);

 private:
  void write_bands();

  std::unique_ptr<Buffer> buffer_;
  std::size_t size_;
  DataType type_;
  std::size_t number_;
  Poison poison_ = Poison::nan;
  std::vector<std::byte> band_;
};

}  // namespace tunefarm::executor
