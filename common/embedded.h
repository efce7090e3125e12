#pragma once

#include <map>
#include <string_view>

namespace tunefarm {

// The files that are compiled into the programs, by their path in the repository: built-in solvers, migrations and
// kernel preludes.
const std::map<std::string_view, std::string_view>& embedded_files();

}  // namespace tunefarm
