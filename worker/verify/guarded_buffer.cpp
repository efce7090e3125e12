#include "worker/verify/guarded_buffer.h"

#include <cstring>
#include <utility>

#include "common/base/text.h"

namespace tunefarm::executor {
namespace {

// Each buffer has its own, so that copying from one band to another shows too. The NaN is a signalling one, so that
// adding to it changes it.
std::vector<std::byte> band_for(Poison poison, DataType type, std::size_t number) {
  const std::uint64_t payload = 1 + number % 63;
  std::uint64_t word = (0x7FA5C380 | payload) * 0x100000001;
  if (type == DataType::fp16) word = (0x7D40 | payload) * 0x1000100010001;
  if (type == DataType::bf16) word = (0x7F80 | payload) * 0x1000100010001;
  if (type == DataType::fp64) word = 0x7FF5C3A5C3A5C380 | payload;
  if (poison != Poison::nan) {
    word = (std::to_integer<std::uint64_t>(byte_of(poison)) * 0x0101010101010101) ^ (payload * 0x1000100010001);
  }
  std::vector<std::byte> band(GuardedBuffer::band_bytes);
  for (std::size_t at = 0; at < band.size(); at += sizeof word) std::memcpy(&band[at], &word, sizeof word);
  return band;
}

}  // namespace

void require_memory(const Device& device, std::string_view what, double bytes) {
  const std::size_t available = device.free_bytes();
  if (bytes > static_cast<double>(available)) {
    throw Error{"{} {:.0f} bytes of device memory, and only {} are free", what, bytes, available};
  }
}

// A checker reads whole words.
GuardedBuffer::GuardedBuffer(Device& device, std::size_t size, DataType type, std::size_t number)
    : buffer_{device.allocate_for(number, (footprint(size) + 3) / 4 * 4, band_bytes)},
      size_{size},
      type_{type},
      number_{number},
      band_{band_for(poison_, type, number)} {
  write_bands();
}

void GuardedBuffer::explain_faults(std::string_view name, std::string_view advice) {
  const auto line = [&](std::string_view side) {
    return fmt::format("an access went far {} of '{}' ({} bytes)", side, name, size_);
  };
  buffer_->explain_faults(line("before the start"), fmt::format("{}{}", line("past the end"), advice));
}

void GuardedBuffer::poison_bands(Poison poison) {
  if (std::exchange(poison_, poison) == poison) return;
  band_ = band_for(poison, type_, number_);
  write_bands();
}

std::optional<std::string> GuardedBuffer::take_damage(std::string_view name) {
  std::vector<std::byte> found(band_bytes);
  const auto differs = [&](std::size_t offset) {
    buffer_->read(offset, found);
    return std::memcmp(found.data(), band_.data(), band_bytes) != 0;
  };
  // Part of an element may be written with what the band held.
  const auto width = static_cast<std::ptrdiff_t>(size_of(type_));
  const auto reach = [&](std::ptrdiff_t bytes) { return counted((bytes + width - 1) / width * width, "byte"); };
  std::string place;
  if (differs(0)) {
    place = reach(found.end() - std::ranges::mismatch(found, band_).in1) + " before the start";
  } else if (differs(band_bytes + size_)) {
    const auto last = std::mismatch(found.rbegin(), found.rend(), band_.rbegin()).first;
    place = reach(found.rend() - last) + " past the end";
  } else {
    return std::nullopt;
  }
  write_bands();
  return fmt::format("a write reached {} of '{}' ({} bytes)", place, name, size_);
}

void GuardedBuffer::write_bands() {
  buffer_->write(0, band_);
  buffer_->write(band_bytes + size_, band_);
}

}  // namespace tunefarm::executor
