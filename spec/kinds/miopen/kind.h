#pragma once

#include "spec/solver/solver.h"

// One of MIOpen's own solvers. Its manifest has only its id and its algorithm. See worker/backends/miopen/.
namespace tunefarm {

// Equal arguments give an equal bundle. Throws InputError for a name or an algorithm that MIOpen cannot have.
std::shared_ptr<const Solver> miopen_solver(const std::string& name, std::string_view algorithm);

// Whether the farm has tensors and a reference for it. MIOpenDriver verifies the others.
bool can_check_for_miopen(const Problem& problem);

// What a program of such a solver runs. Its source is this text, and so is the last argument of its one launch, after
// the tensors x, w and y if the farm checks them.
struct MiopenCall {
  std::string solver;
  std::string problem;  // Its key.
  std::string config;

  static MiopenCall from_text(std::string_view text);
  [[nodiscard]] std::string text() const;
};

}  // namespace tunefarm
