#pragma once

#include <map>
#include <optional>
#include <string>

#include "common/base/files.h"

namespace tunefarm {

// Files for a user to edit and then tune.
struct Draft {
  std::map<fs::path, std::string> files;
  fs::path campaign;  // One of them.
  std::string note;   // What the user should know or do first; may be empty.
};

// A manifest and a campaign beside a HIP or CUDA file, from the signature of its kernel and the macros that it uses.
// What only the user knows is marked TODO. With no `kernel`, it is for the first. Throws InputError.
Draft draft_for_source(const fs::path& source, const std::optional<std::string>& kernel);

}  // namespace tunefarm
