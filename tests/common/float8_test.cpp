#include "common/domain/float8.h"

#include <cmath>

#include "tests/support/test.h"

namespace tunefarm::test {

TEST_CASE("every 8-bit float has its published range, and is the nearest to the values around it") {
  using enum DataType;
  const auto [type, largest, smallest] = GENERATE(table<DataType, double, double>({{fp8_e4m3, 448, 0x1p-9},
                                                                                   {fp8_e5m2, 57344, 0x1p-16},
                                                                                   {fp8_e4m3fnuz, 240, 0x1p-10},
                                                                                   {fp8_e5m2fnuz, 57344, 0x1p-17}}));
  CHECK(largest_float8(type) == largest);
  CHECK(float8_value(type, 1) == smallest);
  CHECK(float8_value(type, float8_bits(type, -1e30)) == -largest);
  CHECK(float8_value(type, float8_bits(type, -smallest / 4)) == 0);
  for (std::uint8_t bits = 0; float8_value(type, bits) < largest; ++bits) {
    const double value = float8_value(type, bits);
    const double gap = float8_value(type, static_cast<std::uint8_t>(bits + 1)) - value;
    CHECK(float8_bits(type, value + 0.49 * gap) == bits);
    CHECK(float8_bits(type, value + 0.5 * gap) == bits + bits % 2);
    CHECK(float8_value(type, float8_bits(type, -value - 0.51 * gap)) == -value - gap);
  }
}

}  // namespace tunefarm::test
