#pragma once

#include "common/protocol/miopen.h"
#include "miopen/files/kernels.h"
#include "spec/problem/conv.h"

// Fin's input and output files, with one job in each.
namespace tunefarm::miopen {

enum class FinStep { get_solvers, applicability, find_compile, perf_compile, find_eval, perf_eval };
constexpr auto enum_names(FinStep /*tag*/) {
  return names("get_solvers", "applicability", "miopen_find_compile", "miopen_perf_compile", "miopen_find_eval",
               "miopen_perf_eval");
}

// What a compile or an eval step says of one solver.
struct FinEntry {
  std::string solver;
  std::string algorithm;   // Without its direction: "Direct". Empty if Fin names none.
  bool succeeded = false;  // For an eval step, only with a time above 0.
  std::string reason;
  std::string config;
  std::optional<Millis> time;
  std::int64_t workspace_bytes = 0;
  std::vector<Kernel> kernels;
};

struct FinJob {
  FinStep step{};
  ConvProblem problem;  // Not for get_solvers, and nor is what follows.
  std::string arch;
  int compute_units = 0;
  bool dynamic_only = false;
  std::vector<FinEntry> entries;  // The solvers. An eval step compiles the kernels that they lack.
};

struct FinSolver {
  std::string name;
  bool tunable = false;
  bool dynamic = false;
};

struct FinResult {
  std::vector<FinSolver> solvers;  // Of convolutions.
  std::vector<std::string> applicable;
  std::string key;  // The find key; empty unless the step compiles or evaluates.
  std::vector<FinEntry> entries;
};

std::string write_fin_job(const FinJob& job);

// Nothing of Fin's environment is kept or quoted. Throws InputError unless the text has one result, of this step.
FinResult read_fin_result(std::string_view text, FinStep step);

}  // namespace tunefarm::miopen
