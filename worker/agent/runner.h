#pragma once

#include "common/protocol/messages.h"
#include "spec/kinds/kind.h"
#include "spec/problem/problem.h"
#include "spec/solver/solver.h"
#include "worker/agent/executor_process.h"

namespace tunefarm::worker {

// The settings under which a program sees just the device at `position` of those that this process sees. None unless
// the back end is a GPU's.
std::vector<std::string> settings_for_device(Backend backend, int position);

// Nothing for a solver that has no Python.
std::optional<executor::PythonPlan> python_plan(const Solver& solver, const Problem& problem, const message::Job& job,
                                                std::vector<std::string> environment);

// The executor that runs one kind of solver on one device. Its process group and its temporary folder go with it.
struct Runner {
  Runner(const BackendChoice& backend, const SolverKind& its_kind, int position);

  const SolverKind& kind;
  const int device;                                // Its position among those that the executor sees.
  const std::vector<std::string> only_its_device;  // See settings_for_device.
  const ScratchFolder scratch;
  const Command command;
  ExecutorProcess process;
};

}  // namespace tunefarm::worker
