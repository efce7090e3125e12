#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/domain/value.h"

namespace tunefarm {

// One shape of a primitive. The key is all there is to it: MIOpen's find key for conv, else `name field=value ...`.
struct Problem {
  std::string primitive;
  std::string key;
  Scope fields;

  // Reads a canonical key. Throws InputError.
  static Problem from_key(std::string_view key);
};

struct WeightedProblem {
  Problem problem;
  std::int64_t weight = 1;        // How often the application calls it.
  std::vector<std::string> tags;  // Sorted and distinct.
};

// The rest is for problems that are written `name field=value ...`, and throws InputError.

// 1 to 64 letters, digits and the signs _ . + -: values reach macros and file formats that have no quoting.
bool is_plain_value(std::string_view text);

// Reads words of the form `field=value`. No field may come twice.
Scope read_fields(std::span<const std::string_view> assignments);

// The problem whose key has the fields in `order`. `fields` must have exactly those.
Problem make_problem(std::string_view primitive, std::span<const std::string> order, Scope fields);

// Throws what make_problem would.
void check_fields(std::string_view primitive, std::span<const std::string> order, const Scope& fields);

}  // namespace tunefarm
