#pragma once

#include <functional>
#include <span>

#include "sysdb/streamed.h"

// What may stand together in a system DB: one version of each solver, one definition of each primitive, and no config
// that was found wrong. Exports, merges, checks and the library all decide that here.
namespace tunefarm {

using SolverList = std::vector<std::shared_ptr<const Solver>>;
using SolversByBundle = std::map<Hash, std::shared_ptr<const Solver>>;

// It hashes every bundle, so keep the result.
SolversByBundle by_bundle(const SystemDb& db);

// The accepted version of each solver and definition of each primitive. The first to be added wins.
class CurrentSolvers {
 public:
  CurrentSolvers() = default;
  explicit CurrentSolvers(const SolverList& solvers);

  // The solver of its primitive that has its id, or one of its former ids. Null if none has.
  [[nodiscard]] const Solver* with_same_id(const Solver& solver) const;
  // The accepted solver that conflicts with it: another version of it, or else one that defines its primitive
  // differently. Null if there is none.
  [[nodiscard]] const Solver* conflicting_with(const Solver& solver) const;
  // Adds it and returns null, or returns the solver that conflicts with it.
  const Solver* try_add(const std::shared_ptr<const Solver>& solver);

 private:
  std::map<std::pair<std::string, std::string>, std::shared_ptr<const Solver>> by_id_;  // By primitive and id.
  std::map<std::string, std::shared_ptr<const Solver>> by_primitive_;
};

// Tells a new version of a solver from another project's solver of the same name, by the project tokens in records.
class ProjectIndex {
 public:
  void add(const RecordSummary& records);

  // True if they share their kernels, their primitive's definition or a project token. Nothing if only the tokens could
  // tell, and one solver has none.
  [[nodiscard]] std::optional<bool> same_project(const Solver& one, const Solver& other) const;

 private:
  std::map<Hash, std::set<std::string>> projects_;  // By bundle.
};

// Such as "it is of another version of RowSum".
std::string explain_conflict(const Solver& solver, const Solver& rival);

// With the newest version of each solver. Throws InputError if solvers with different ids define one primitive in two
// ways.
CurrentSolvers newest_solvers(const SolverList& newest_to_oldest);

// Each bundle once, in the order of their latest records. Of two as recent, that of the later DB goes first.
SolverList newest_first(std::span<const SystemDb> dbs);
SolverList newest_first(std::span<const StreamedDb> dbs);

// Whether the record's config was found wrong for the record's own problem: since then, or with the same compiler.
bool is_refuted(const Record& record, const Solver& solver, const std::set<RejectedConfig>& rejected);

// The builds of records that were taken out of a DB. Those that no other record uses are no longer needed.
struct AbandonedBuilds {
  std::set<Hash> keys;

  // `db` is consulted only for its models.
  void add(const Record& removed, const SystemDb& db);
};

// For a DB that has lost records: drops the solvers, code and probes that nothing else needs.
void drop_unused(StreamedDb& db, AbandonedBuilds abandoned);

// Removes and returns the records that `should_remove` picks; it is called once for each, in order. Solvers, code and
// probes that nothing else needs go too.
std::vector<Record> remove_records(SystemDb& db,
                                   const std::function<bool(const Record&, const Solver&)>& should_remove);

// Removes the models of solvers that conflict with `current`.
void remove_outdated_models(SystemDb& db, const CurrentSolvers& current);

// Removes the records and models of solvers that conflict with `current`, and the records that are refuted.
std::vector<Record> remove_outdated(SystemDb& db, const CurrentSolvers& current);

}  // namespace tunefarm
