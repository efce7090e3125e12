#pragma once

#include "coordinator/store/catalog.h"
#include "coordinator/store/imports.h"
#include "sysdb/versions.h"

// What the store knows about a system DB's configs and records: rejections, probes and later changes.
namespace tunefarm::store {

// Nothing if no worker or import has had it.
std::optional<TargetId> find_target(sql::Transaction& tx, const Target& target);

// The solvers' configs that did harm on the target. A release may know of more, whose trials have been pruned.
std::set<RejectedConfig> rejected_configs(sql::Transaction& tx, TargetId target, const SolverList& solvers,
                                          std::optional<ReleaseId> release);

struct RecordStatus {
  bool is_wrong = false;      // The same code has failed against a newer reference or tolerance.
  bool is_withdrawn = false;  // It broke or was voided, or its version has failed against a newer reference.
  bool is_outdated = false;   // Its solver has changed since.
};

// A record's problem, and its solver's bundle.
using RecordKey = std::pair<std::string, Hash>;

// For those of the DB's records that this store made.
std::map<RecordKey, RecordStatus> record_statuses(sql::Transaction& tx, const SystemDb& db);

// Whether two bundles with one solver id are versions of one solver. Nothing unless the store has both.
std::optional<bool> share_lineage(sql::Transaction& tx, const Hash& one, const Hash& other);
// For two stored solvers of one primitive: they are versions of one solver, or have two ids and came from one folder.
bool is_one_project(sql::Transaction& tx, const Solver& one, const Solver& other);

void add_probe(sql::Transaction& tx, WorkerId worker, ToolchainId toolchain, const message::Probe& probe);

// The probes of `configs` that need no repeat: they passed or did harm with this toolchain. Sets only `config` and
// `fixed_fields`.
std::vector<ProbedConfig> finished_probes(sql::Transaction& tx, TargetId target, const SolverVersion& solver,
                                          const std::vector<std::string>& configs, ToolchainId toolchain);

std::set<ProbedConfig> probed_configs(sql::Transaction& tx, TargetId target, const SolverList& solvers);

}  // namespace tunefarm::store
