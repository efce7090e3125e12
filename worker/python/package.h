#pragma once

#include "common/base/files.h"

// The Python package, which the programs carry so that it is always of their version.
namespace tunefarm {

// Writes it to FOLDER/tunefarm, with a link to this installation's programs.
void unpack_python_package(const fs::path& folder);

// TUNEFARM_PYTHON, or else `usual`.
std::string python_program(const std::string& usual = "python3");

}  // namespace tunefarm
