#pragma once

#include <span>
#include <string>
#include <string_view>

#include "common/problem/problem.h"

// Problems that are written `name field=value ...`. These throw InputError.
namespace tunefarm {

// Reads words of the form `field=value`. No field may come twice.
Scope read_fields(std::span<const std::string_view> assignments);

// The problem whose key has the fields in `order`. `fields` must have exactly those.
Problem make_problem(std::string_view primitive, std::span<const std::string> order, Scope fields);

}  // namespace tunefarm
