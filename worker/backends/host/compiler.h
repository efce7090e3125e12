#pragma once

#include <string>

#include "common/protocol/executor.h"

namespace tunefarm::host {

// The compiler's version and a hash of the prelude and flags: all that decides what a source compiles to. Throws Error
// if the compiler is missing.
std::string compiler_identity(int warp_size);

// Compiled, with a shared object, or Rejected.
executor::Reply compile(const executor::Compile& request);

}  // namespace tunefarm::host
