#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tunefarm::miopen {

// All the compile options under which MIOpen may ask for the kernel that it has cached under `options`, these first.
//
// A kernel db is searched by the exact text. MIOpen adds its run of data-type macros each time that it prepares a
// problem: once where it times or runs a solver, but twice where it answers from a find-db or compiles a solution
// ahead. The repeat defines nothing new, so the code is the same.
std::vector<std::string> spellings_of_options(std::string_view options);

}  // namespace tunefarm::miopen
