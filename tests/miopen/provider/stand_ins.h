#pragma once

#include "tests/support/site.h"
#include "tests/support/test.h"

// The scripted stand-ins for MIOpen's programs. stand_ins/library_stand_in.py has their solvers and their traps.
namespace tunefarm::test {

inline std::string stand_in(std::string_view program) {
  return source_path("tests/miopen/provider/stand_ins") / program;
}

// The arguments of `run` or `worker` that choose the stand-in driver.
inline Arguments with_stand_in_driver(Arguments arguments) {
  arguments.insert(arguments.end(), {"--backend", "miopen", "--miopen-driver", stand_in("MIOpenDriver")});
  return arguments;
}

}  // namespace tunefarm::test
