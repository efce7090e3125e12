#include "common/domain/float8.h"

#include <algorithm>
#include <cmath>

namespace tunefarm {
namespace {

constexpr int float8_sign = 0x80;

struct Float8Format {
  int fraction_bits;
  int bias;
  int largest_bits;
  bool has_negative_zero;  // Otherwise those bits are the one NaN.
};

const Float8Format& format_of(DataType type) {
  static constexpr std::array<Float8Format, 4> formats{
      {{3, 7, 0x7E, true}, {2, 15, 0x7B, true}, {3, 8, 0x7F, false}, {2, 16, 0x7F, false}}};
  return formats.at(static_cast<std::size_t>(type) - static_cast<std::size_t>(DataType::fp8_e4m3));
}

}  // namespace

double float8_value(DataType type, std::uint8_t bits) {
  const auto [fraction_bits, bias, largest_bits, has_negative_zero] = format_of(type);
  const int magnitude = bits & ~float8_sign;
  const double sign = bits >= float8_sign ? -1 : 1;
  if (type == DataType::fp8_e5m2 && magnitude == largest_bits + 1) return sign * HUGE_VAL;
  if (magnitude > largest_bits || (bits == float8_sign && !has_negative_zero)) return NAN;
  const int exponent = std::max(1, magnitude >> fraction_bits);
  return sign * std::ldexp(magnitude - ((exponent - 1) << fraction_bits), exponent - bias - fraction_bits);
}

double largest_float8(DataType type) {
  return float8_value(type, static_cast<std::uint8_t>(format_of(type).largest_bits));
}

std::uint8_t float8_bits(DataType type, double value) {
  const auto [fraction_bits, bias, largest_bits, has_negative_zero] = format_of(type);
  const int exponent = std::clamp(std::ilogb(value), 1 - bias, 2 * bias);
  // The leading 1 of a normal number, and any carry from rounding, add to the exponent.
  const double digits = std::nearbyint(std::ldexp(std::abs(value), fraction_bits - exponent));
  const auto magnitude =
      static_cast<int>(std::min<double>(largest_bits, ((exponent + bias - 1) << fraction_bits) + digits));
  const bool is_negative = std::signbit(value) && (has_negative_zero || magnitude != 0);
  return static_cast<std::uint8_t>(magnitude | (is_negative ? float8_sign : 0));
}

}  // namespace tunefarm
