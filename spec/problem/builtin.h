#pragma once

#include <span>
#include <string_view>

#include "spec/problem/problem.h"

// The built-in primitives that are written `name field=value ...`: gemm, bnorm, pool and activ.
namespace tunefarm {

using FieldsByPrimitive = std::map<std::string, std::vector<std::string>>;

inline constexpr std::int64_t largest_length = 0x7FFFFFFF;

const FieldsByPrimitive& builtin_fields();

// Whether `name` is one of them in `primitives`, and not a user's primitive of the same name.
bool is_builtin(std::string_view name, const FieldsByPrimitive& primitives);

// By MIOpen's numbers for them.
std::span<const std::string_view> activ_modes();

// Fills in the fields that have defaults, and gives each value its one spelling. Throws InputError for a value or a
// shape that the primitive does not define.
Problem make_builtin_problem(std::string_view primitive, Scope fields);

}  // namespace tunefarm
