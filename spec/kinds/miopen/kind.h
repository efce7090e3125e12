#pragma once

#include "spec/solver/solver.h"

// One of MIOpen's own solvers. It has only its id, its algorithm and its primitive's name.
namespace tunefarm {

// Equal arguments give an equal bundle. Throws InputError for a name or an algorithm that MIOpen cannot have.
std::shared_ptr<const Solver> miopen_solver(const std::string& name, std::string_view algorithm);

}  // namespace tunefarm
