#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>

#include "common/base/random.h"
#include "common/domain/data_type.h"

// Tensor elements as bytes and as numbers.
namespace tunefarm::executor {

// Fills `data` uniformly with values of `type` in [low, high]; with the nearest value if the range holds none.
void fill_uniform(DataType type, double low, double high, Random& random, std::span<std::byte> data);

// Fills `data` with +1 and -1 of a floating type, equally likely.
void fill_signs(DataType type, Random& random, std::span<std::byte> data);

// Writes the nearest value of `type` in [low, high] for each of `values`. An integer past 2^53 gets random bits where
// its double has none, unless it is at an end of the range.
void encode_within(DataType type, double low, double high, std::span<const double> values, Random& random,
                   std::span<std::byte> data);

// The least and the greatest finite value; rounded, for integers of 64 bits.
std::pair<double, double> range_of(DataType type);

// `values` has one place for each element of `data`. Exact, except for integers past 2^53.
void decode(DataType type, std::span<const std::byte> data, std::span<double> values);

// Throws Error if `data` has no such element.
double element_of(DataType type, std::span<const std::byte> data, std::size_t index);

// The element that `data` starts with, exactly.
std::string format_element(DataType type, std::span<const std::byte> data);

// 0 for integers.
double smallest_subnormal(DataType type);

}  // namespace tunefarm::executor
