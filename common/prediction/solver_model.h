#pragma once

#include <string>

#include "common/bytes.h"
#include "common/target.h"

namespace tunefarm {

// What `tunefarm model` learned of one solver on one target. It travels in the system DB.
struct SolverModel {
  std::string solver;
  Hash solver_bundle;   // The version that was measured. The DB has it.
  Toolchain toolchain;  // Of the builds of its configs, which the DB has where one binary serves all shapes.
  bool operator==(const SolverModel&) const = default;
};

}  // namespace tunefarm
