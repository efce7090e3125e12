#include "common/base/random.h"

#include <set>

#include "tests/support/test.h"

namespace tunefarm {

TEST_CASE("a permutation visits every position once, whatever its size and key") {
  Random random{1};
  for (std::uint64_t size = 1; size < 300; size += 1 + random.below(7)) {
    const Permutation permutation{size, random.next()};
    std::set<std::uint64_t> seen;
    for (std::uint64_t position = 0; position < size; ++position) seen.insert(permutation(position));
    REQUIRE(seen.size() == size);
    REQUIRE(*seen.rbegin() == size - 1);
  }
}

TEST_CASE("any position is as likely to come first as any other") {
  constexpr std::uint64_t size = 10;
  std::array<int, size> firsts{};
  for (std::uint64_t key = 0; key < 10000; ++key) ++firsts.at(Permutation{size, key}(0));
  for (const int count : firsts) CHECK((count > 850 && count < 1150));
}

}  // namespace tunefarm
