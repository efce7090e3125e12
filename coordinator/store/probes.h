#pragma once

#include "coordinator/store/catalog.h"
#include "sysdb/versions.h"

// How configs fared on awkward shapes.
namespace tunefarm::store {

void add_probe(sql::Transaction& tx, const Worker& worker, const message::Probe& probe);

// Those of `configs` that need not be repeated: they passed or did harm, with this toolchain.
std::vector<ProbedConfig> settled_probes(sql::Transaction& tx, TargetId target, const SolverVersion& solver,
                                         const std::vector<std::string>& configs, ToolchainId toolchain);

std::set<ProbedConfig> probed_configs(sql::Transaction& tx, TargetId target, const SolverList& solvers);

}  // namespace tunefarm::store
