#pragma once

#include <cstddef>

#include "common/base/enums.h"

namespace tunefarm {

// The types that end in fnuz are those of AMD's MI300.
// clang-format off
enum class DataType { fp16, bf16, fp32, fp64, fp8_e4m3, fp8_e5m2, fp8_e4m3fnuz, fp8_e5m2fnuz,
                      i8, u8, i16, u16, i32, u32, i64, u64 };
constexpr auto enum_names(DataType /*tag*/) {
  return names("fp16", "bf16", "fp32", "fp64", "fp8_e4m3", "fp8_e5m2", "fp8_e4m3fnuz", "fp8_e5m2fnuz",
               "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64");
}
// clang-format on

constexpr bool is_floating(DataType type) { return type < DataType::i8; }

constexpr std::size_t size_of(DataType type) {
  constexpr std::array<std::size_t, 16> sizes{2, 2, 4, 8, 1, 1, 1, 1, 1, 1, 2, 2, 4, 4, 8, 8};
  return sizes.at(static_cast<std::size_t>(type));
}

// The gap between 1 and the next value; 0 for integers.
constexpr double epsilon_of(DataType type) {
  constexpr std::array<double, 8> gaps{0x1p-10, 0x1p-7, 0x1p-23, 0x1p-52, 0x1p-3, 0x1p-2, 0x1p-3, 0x1p-2};
  return is_floating(type) ? gaps.at(static_cast<std::size_t>(type)) : 0;
}

}  // namespace tunefarm
