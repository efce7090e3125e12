#pragma once

#include <map>

#include "miopen/provider/launcher.h"
#include "spec/kinds/miopen/kind.h"

// What MIOpen's log tells. Each function names the lowest MIOPEN_LOG_LEVEL that will do.
namespace tunefarm::miopen {

// Empty if there is none.
std::string_view word_after(std::string_view line, std::string_view mark);

// Level 5. Throws Failure unless MIOpen read the call's config and kept it: it carries on with its default otherwise.
void check_config_was_used(const ProgramOutput& printed, const MiopenCall& call);

// Level 5. Throws Failure if a search of the solver failed, unless that was for lack of configs.
void check_search(const ProgramOutput& printed, const std::string& solver);

// Level 5. The solvers that Find timed.
std::vector<std::string> evaluated_solvers(std::string_view log);

// Level 6. The configs that MIOpen took from its perf-db, by solver.
std::map<std::string, std::string> loaded_configs(std::string_view log);

// Level 6, of searches. The configs of each solver that logged all of its own, in a fixed order; none for one that has
// nothing to tune.
std::map<std::string, std::vector<std::string>> listed_configs(std::string_view log);

// Level 5, of `runner name`.
std::map<std::string, int> solver_numbers(std::string_view log);

struct KernelName {
  std::string file;
  std::string arguments;
  auto operator<=>(const KernelName&) const = default;
};

// Level 6. The kernels that MIOpen looked for in its kernel dbs, each once.
std::vector<KernelName> wanted_kernels(std::string_view log);

}  // namespace tunefarm::miopen
