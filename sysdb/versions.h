#pragma once

#include <functional>
#include <span>

#include "sysdb/contents.h"

// What may stand together in a system DB: one version of each solver, one definition of each primitive, and no config
// that was found wrong. Exports, merges, checks and the library all decide that here.
namespace tunefarm {

using SolverList = std::vector<std::shared_ptr<const Solver>>;
using SolversByBundle = std::map<Hash, std::shared_ptr<const Solver>>;

// It hashes every bundle, so keep the result.
SolversByBundle by_bundle(const SystemDb& db);

// The solvers that count. Each keeps out those that come later and do not agree with it.
class CurrentSolvers {
 public:
  CurrentSolvers() = default;
  explicit CurrentSolvers(const SolverList& solvers);

  // The solver of its primitive that has its id, or one of its former ids. Null if none has.
  [[nodiscard]] const Solver* with_same_id(const Solver& solver) const;
  // The solver that keeps it out: a namesake of another version, or else one with another definition of its primitive.
  [[nodiscard]] const Solver* conflicting_with(const Solver& solver) const;
  // Adds it unless it has a rival, which is then returned.
  const Solver* try_add(const std::shared_ptr<const Solver>& solver);

 private:
  std::map<std::pair<std::string, std::string>, std::shared_ptr<const Solver>> by_id_;  // By primitive and id.
  std::map<std::string, std::shared_ptr<const Solver>> by_primitive_;
};

// Tells the versions of one solver from the namesakes of two projects, by what the DBs hold.
class ProjectIndex {
 public:
  void add(const SystemDb& db);

  // True if they have their kernels, their primitive's definition or their project in common. Nothing if neither of
  // the first two, and a project is not known.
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

// Whether the record's config was found wrong for the record's own problem: since then, or with the same compiler.
bool is_refuted(const Record& record, const Solver& solver, const std::set<RejectedConfig>& rejected);

// Takes out the records that `goes` picks when it is asked of each in turn, and with them the solvers, code and probes
// that nothing else needs.
std::vector<Record> remove_records(SystemDb& db,
                                   const std::function<bool(const Record&, const Solver&)>& should_remove);

// Takes out the records and models of the solvers that have a rival in `current`, and the records that are refuted.
std::vector<Record> remove_outdated(SystemDb& db, const CurrentSolvers& current);

}  // namespace tunefarm
