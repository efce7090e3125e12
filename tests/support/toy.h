#pragma once

#include <string>
#include <string_view>

#include "common/base/files.h"

namespace tunefarm::test {

// A solver that doubles a vector, with the parameters BLOCK and FLAW, and a campaign for it.
struct Toy {
  std::string blocks = "[8, 16, 32, 64]";
  std::string flaws = "[0]";
  // Statements that run last in the kernel, where `i` is the element. They can go wrong for some FLAW.
  std::string epilogue;
  std::string problems = R"(["twice n=256"])";
  std::string settings = R"(strategy = "exhaustive")";

  // Returns the campaign's path.
  fs::path write(const fs::path& folder) const;
};

}  // namespace tunefarm::test
