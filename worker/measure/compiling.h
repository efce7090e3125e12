#pragma once

#include <functional>

#include "common/protocol/executor.h"
#include "spec/unit/recipe.h"

namespace tunefarm::executor {

// A language's compilers. Each gives Compiled or Rejected.
struct Compilers {
  std::function<Reply(const Recipe&)> quick;
  std::function<Reply(const Recipe&)> offline;  // Empty if there is none.
  std::string advice;                           // Follows the log of a failure where there is none.
};

// Tries the quick compiler on the device code, then the offline one, and last the whole source, in case something
// that it needs was left out. It stops at a failure that no other approach could mend.
Reply compile_with(const Compilers& compilers, const Compile& request);

}  // namespace tunefarm::executor
