#pragma once

#include <cstdint>

#include "common/domain/data_type.h"

// The floats of 8 bits. `type` must be one of them.
namespace tunefarm {

double float8_value(DataType type, std::uint8_t bits);
double largest_float8(DataType type);
// The nearest finite value, ties to even.
std::uint8_t float8_bits(DataType type, double value);

}  // namespace tunefarm
