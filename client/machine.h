#pragma once

#include "spec/solver/solver.h"
#include "worker/agent/probe.h"

namespace tunefarm::client {

struct BackendOptions {
  std::optional<Backend> backend;
  std::optional<std::string> recording;
  executor::MiopenPrograms miopen;

  // By --backend, or with none by one of MIOpen's options.
  [[nodiscard]] bool asks_for_miopen() const;
  // With no --backend, the one that `targets` imply, else the best that has devices here.
  [[nodiscard]] worker::BackendChoice choose(const std::vector<std::string>& targets, bool needs_compiler = true) const;
};

// How to use this machine, or a cluster's nodes, for a campaign.
struct MachineOptions {
  BackendOptions backend;
  std::optional<std::int64_t> workers;  // On the CPU; on other back ends, compile processes.
  bool allow_commands = false;
  bool verbose = false;  // Whether the coordinator and the workers log more than warnings.
};

// The arguments of `tunefarm worker` that choose this back end.
std::vector<std::string> backend_arguments(const worker::BackendChoice& choice);

// Throws InputError for a solver that is a program, unless those are allowed.
void check_trusted(const Solver& solver, bool allow_commands);

}  // namespace tunefarm::client
