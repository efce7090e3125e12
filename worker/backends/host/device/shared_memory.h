#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/bytes.h"

namespace tunefarm::host {

struct SharedVariable {
  std::string symbol;        // Mangled.
  std::uint64_t offset = 0;  // From where the object is loaded.
  std::uint64_t size = 0;
};

// The `__shared__` variables of all its kernels. Throws Error if `object` is malformed.
std::vector<SharedVariable> shared_variables(const Bytes& object);

// Source that puts unused memory before and after all of a unit's `__shared__` variables.
std::string shared_margins();

struct ByteRange {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

// What an index just outside one of the variables would reach, as far as that is shared memory or a margin.
std::vector<ByteRange> surroundings_of(const Bytes& object, std::span<const SharedVariable> variables);

}  // namespace tunefarm::host
