#include "common/base/random.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace tunefarm {

Permutation::Permutation(std::uint64_t size, std::uint64_t key)
    : size_{size}, key_{key}, half_bits_{std::max(2U, (static_cast<unsigned>(std::bit_width(size)) + 1) / 2)} {}

std::uint64_t Permutation::operator()(std::uint64_t position) const {
  // A Feistel network permutes the next power of four; repeating it until the value is in range keeps it a bijection.
  constexpr int rounds = 6;
  const std::uint64_t mask = (std::uint64_t{1} << half_bits_) - 1;
  do {
    std::uint64_t left = position >> half_bits_;
    std::uint64_t right = position & mask;
    Random keys{key_};
    for (int round = 0; round < rounds; ++round) {
      left = std::exchange(right, left ^ (scramble(right ^ keys.next()) & mask));
    }
    position = left << half_bits_ | right;
  } while (position >= size_);
  return position;
}

}  // namespace tunefarm
