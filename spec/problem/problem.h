#pragma once

#include <cstdint>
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

}  // namespace tunefarm
