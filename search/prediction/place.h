#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "spec/problem/problem.h"

// Where a problem lies among the others of its primitive. Models store this, so it is part of the system DB's format.
namespace tunefarm {

// The fields that are not sizes, such as direction, data type and layout.
using ProblemKind = std::vector<Value>;

// Logarithms of the sizes, in sixteenths of a doubling.
using LogSizes = std::array<std::int16_t, 16>;
inline constexpr int farthest_size = 2048;
std::int16_t log_size(double size, double weight = 1);

struct ProblemPlace {
  ProblemKind kind;
  LogSizes sizes{};
  double work = 1;        // Multiply-adds for conv and gemm, else the product of the sizes. From 1 to most_work.
  LogSizes alignments{};  // Of the first integer fields: the greatest power of two, up to 16, that divides each.
};
inline constexpr double most_work = 1e60;

ProblemPlace place_of(const Problem& problem);

// Both return squared distances in one unit, so they may be added.
int distance(const ProblemKind& one, const ProblemKind& other);
inline int distance(const LogSizes& one, const LogSizes& other) {
  int sum = 0;
  for (std::size_t at = 0; at < one.size(); ++at) {
    const auto gap = static_cast<std::int16_t>(one[at] - other[at]);
    sum += gap * gap;
  }
  return sum;
}

}  // namespace tunefarm
