#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/bytes.h"

namespace tunefarm::host {

struct SharedVariable {
  std::string symbol;        // Mangled.
  std::uint64_t offset = 0;  // From where the object is loaded.
  std::uint64_t size = 0;
};

// The `__shared__` variables of the variant that `exported` belongs to. Throws Error if `object` is malformed.
std::vector<SharedVariable> shared_variables(const Bytes& object, std::string_view exported);

}  // namespace tunefarm::host
