#pragma once

#include <array>
#include <cstddef>

namespace tunefarm::executor {

// What memory holds that a kernel has no right to read: NaN or -1, a large positive number, or a large negative one.
// No one value is enough, since any may be a right answer, and a maximum or a minimum passes over two of the three.
enum class Poison { nan, high, low };

inline constexpr std::array poisons{Poison::nan, Poison::high, Poison::low};

constexpr std::byte byte_of(Poison poison) {
  constexpr std::array bytes{std::byte{0xFF}, std::byte{0x5A}, std::byte{0xDA}};
  return bytes.at(static_cast<std::size_t>(poison));
}

}  // namespace tunefarm::executor
