#pragma once

#include <map>
#include <string_view>

namespace tunefarm {

// Files that are compiled into a program, by their path in the repository. `tunefarm_embed` in cmake/parts.cmake
// defines each function that returns one of these.
using EmbeddedFiles = std::map<std::string_view, std::string_view>;

}  // namespace tunefarm
