#pragma once

#include <span>
#include <string>

#include "spec/solver/solver.h"

// The headers that a compiler reads from the worker's own disk, because they are not beside the manifest.
namespace tunefarm {

// Follows the includes that are left in a program's sources, as its compiler would with `options` on this machine.
// The toolchain's own headers are left out. The result is text, which a bundle can hold.
std::string list_outside_files(const ProgramSpec& program, std::span<const std::string> options);

// Makes the listed files part of the program's sources, and so of its hashes and of the keys of its builds.
void add_outside_files(std::string_view listing, ProgramSpec& program);

// A file that is not on this machine as it was listed, if there is one.
std::optional<std::string> changed_outside_file(const Solver& solver);

}  // namespace tunefarm
