#pragma once

#include <memory>

#include "common/files.h"
#include "common/solver/solver.h"

// Every error here is an InputError that names the file, the line and the key.
namespace tunefarm {

// Reads a manifest and the sources that it names.
std::shared_ptr<const Solver> load_solver(const fs::path& manifest);

// Reads nothing but the bundle.
std::shared_ptr<const Solver> load_solver(const Bundle& bundle);

// The solvers that are compiled into the program, by id.
const std::vector<std::shared_ptr<const Solver>>& builtin_solvers();

// Null if there is none.
std::shared_ptr<const Solver> find_builtin_solver(std::string_view id_or_former_id);

}  // namespace tunefarm
