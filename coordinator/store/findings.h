#pragma once

#include "coordinator/store/catalog.h"
#include "coordinator/store/imports.h"
#include "sysdb/versions.h"

// What the store has found out about configs and records, for a system DB that is being written or is on disk.
namespace tunefarm::store {

// Nothing if no worker or import has had it.
std::optional<TargetId> find_target(sql::Transaction& tx, const Target& target);

// The solvers' configs that did harm on the target. A release may know of more, whose trials have been pruned.
std::set<RejectedConfig> rejected_configs(sql::Transaction& tx, TargetId target, const SolverList& solvers,
                                          std::optional<ReleaseId> release);

struct Hindsight {
  bool is_wrong = false;      // Its very code has failed against a newer reference or tolerance.
  bool is_withdrawn = false;  // It broke or was voided, or its version has failed against a newer reference.
  bool is_outdated = false;   // Its solver has changed since.
};

// A record's problem, and its solver's bundle.
using Slot = std::pair<std::string, Hash>;

// For those of the DB's records that this store made.
std::map<Slot, Hindsight> hindsight_on(sql::Transaction& tx, const SystemDb& db);

// Whether two namesakes are versions of one solver, and not two projects'. Nothing unless the store has both bundles.
std::optional<bool> share_lineage(sql::Transaction& tx, const Hash& one, const Hash& other);

void add_probe(sql::Transaction& tx, const Worker& worker, const message::Probe& probe);

// Those of `configs` that need not be repeated: they passed or did harm, with this toolchain.
std::vector<ProbedConfig> settled_probes(sql::Transaction& tx, TargetId target, const SolverVersion& solver,
                                         const std::vector<std::string>& configs, ToolchainId toolchain);

std::set<ProbedConfig> probed_configs(sql::Transaction& tx, TargetId target, const SolverList& solvers);

}  // namespace tunefarm::store
