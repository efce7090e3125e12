#pragma once

#include <memory>

#include "common/base/files.h"
#include "spec/solver/solver.h"

// Every error here is an InputError that names the file, the line and the key.
namespace tunefarm {

// Reads a manifest and the sources that it names.
std::shared_ptr<const Solver> load_solver(const fs::path& manifest);

// Reads nothing but the bundle, unless `home` names the file that the bundle was just made from. Then the headers
// outside the bundle are looked for on this machine.
std::shared_ptr<const Solver> load_solver(const Bundle& bundle, const fs::path& home = {});
// For a manifest that a program wrote for the user's file `home`. What `made` lacks is read from that file's folder.
std::shared_ptr<const Solver> load_solver_beside(const Bundle& made, const fs::path& home);

// The solvers that are compiled into the program, by id.
const std::vector<std::shared_ptr<const Solver>>& builtin_solvers();

// Whether its code is that of a built-in solver, which the project's tests run on awkward shapes.
bool has_builtin_code(const Solver& solver);

// Null if there is none.
std::shared_ptr<const Solver> find_builtin_solver(std::string_view id_or_former_id);

}  // namespace tunefarm
