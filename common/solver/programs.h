#pragma once

#include "common/solver/solver.h"

// Programs for one problem and config. Private to this folder. Every error is an InputError with file, line and key.
namespace tunefarm {

// `macros` are those of the parameters, and come first. Unroll factors are still macros in the result.
Program evaluate_program(const ProgramSpec& spec, const Scope& scope, std::vector<Macro> macros);

CommandPlan evaluate_command(const CommandSpec& spec, const Scope& scope);

}  // namespace tunefarm
