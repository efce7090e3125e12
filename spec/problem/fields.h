#pragma once

#include <span>
#include <string>
#include <string_view>

#include "spec/problem/problem.h"

// Problems that are written `name field=value ...`. These throw InputError.
namespace tunefarm {

// 1 to 64 letters, digits and the signs _ . + -: values reach macros and file formats that have no quoting.
bool is_plain_value(std::string_view text);

// Reads words of the form `field=value`. No field may come twice.
Scope read_fields(std::span<const std::string_view> assignments);

// The problem whose key has the fields in `order`. `fields` must have exactly those.
Problem make_problem(std::string_view primitive, std::span<const std::string> order, Scope fields);

// Throws what make_problem would.
void check_fields(std::string_view primitive, std::span<const std::string> order, const Scope& fields);

}  // namespace tunefarm
