#include "sysdb/versions.h"

#include <fmt/format.h>

#include <algorithm>

namespace tunefarm {
namespace {

struct UnusedCode {
  std::set<Hash> builds;
  std::set<Hash> objects;
};

UnusedCode unused_code(AbandonedBuilds abandoned, const RowSource<Record>& records, const RowSource<Build>& builds) {
  UnusedCode unused{std::move(abandoned.keys)};
  if (unused.builds.empty()) return unused;
  for_each_row(records, [&](const Record& record) {
    if (record.build) unused.builds.erase(*record.build);
  });
  for_each_row(builds, [&](const Build& build) {
    if (unused.builds.contains(build.key)) unused.objects.insert(build.object);
  });
  for_each_row(builds, [&](const Build& build) {
    if (!unused.builds.contains(build.key)) unused.objects.erase(build.object);
  });
  return unused;
}

// Each bundle once, by its latest record. `summaries` has one for each DB.
SolverList by_latest_record(const SolversByBundle& all, const std::vector<RecordSummary>& summaries) {
  using Age = std::pair<std::string_view, std::size_t>;
  std::map<Hash, Age> ages;
  for (std::size_t at = 0; at < summaries.size(); ++at) {
    for (const auto& [bundle, version] : summaries[at].versions)
      ages[bundle] = std::max(ages[bundle], Age{version.last_measured_at, at});
  }
  std::multimap<Age, std::shared_ptr<const Solver>, std::greater<>> dated;
  for (const auto& [bundle, solver] : all) dated.emplace(ages[bundle], solver);
  SolverList solvers;
  for (const auto& [age, solver] : dated) solvers.push_back(solver);
  return solvers;
}

// Rejections stay, so that they still count when an older file is merged in.
void drop_unused_solvers(SystemDb& db, const RecordSummary& records) {
  std::set<Hash> used;
  for (const auto& [bundle, version] : records.versions) used.insert(bundle);
  for (const SolverModel& model : db.models) used.insert(model.solver_bundle);
  std::erase_if(db.solvers, [&](const auto& solver) { return !used.contains(solver->bundle.hash()); });
  std::erase_if(db.probed, [&](const ProbedConfig& probed) {
    return std::ranges::count(db.solvers, probed.solver, &Solver::version) == 0;
  });
}

}  // namespace

SolversByBundle by_bundle(const SystemDb& db) {
  SolversByBundle solvers;
  for (const auto& solver : db.solvers) solvers.emplace(solver->bundle.hash(), solver);
  return solvers;
}

CurrentSolvers::CurrentSolvers(const SolverList& solvers) {
  for (const auto& solver : solvers) try_add(solver);
}

const Solver* CurrentSolvers::with_same_id(const Solver& solver) const {
  auto found = by_id_.find({solver.primitive.name, solver.id});
  for (auto former = solver.former_ids.begin(); found == by_id_.end() && former != solver.former_ids.end(); ++former)
    found = by_id_.find({solver.primitive.name, *former});
  return found != by_id_.end() ? found->second.get() : nullptr;
}

const Solver* CurrentSolvers::conflicting_with(const Solver& solver) const {
  // Only MIOpen knows its solvers' versions, and it does not mix them.
  if (solver.kind->is_library()) return nullptr;
  if (const Solver* same_id = with_same_id(solver); same_id != nullptr && same_id->version() != solver.version())
    return same_id;
  const auto found = by_primitive_.find(solver.primitive.name);
  const bool differs =
      found != by_primitive_.end() && found->second->primitive.definition() != solver.primitive.definition();
  return differs ? found->second.get() : nullptr;
}

const Solver* CurrentSolvers::try_add(const std::shared_ptr<const Solver>& solver) {
  if (const Solver* rival = conflicting_with(*solver); rival != nullptr || solver->kind->is_library()) return rival;
  by_id_.try_emplace({solver->primitive.name, solver->id}, solver);
  for (const std::string& former : solver->former_ids) by_id_.try_emplace({solver->primitive.name, former}, solver);
  by_primitive_.emplace(solver->primitive.name, solver);
  return nullptr;
}

void ProjectIndex::add(const RecordSummary& records) {
  for (const auto& [bundle, version] : records.versions) {
    for (const std::string& project : version.projects) projects_[bundle].insert(project);
  }
}

std::optional<bool> ProjectIndex::same_project(const Solver& one, const Solver& other) const {
  if (one.content_hash == other.content_hash || one.primitive.definition() == other.primitive.definition()) return true;
  const auto ours = projects_.find(one.bundle.hash());
  const auto theirs = projects_.find(other.bundle.hash());
  if (ours == projects_.end() || theirs == projects_.end()) return std::nullopt;
  return std::ranges::find_first_of(ours->second, theirs->second) != ours->second.end();
}

std::string explain_conflict(const Solver& solver, const Solver& rival) {
  if (solver.primitive.definition() != rival.primitive.definition() && solver.id != rival.id) {
    return fmt::format("{} defines '{}' otherwise than {} does", solver.id, solver.primitive.name, rival.id);
  }
  return fmt::format("it is of another version of {}, with {}", rival.id,
                     solver.content_hash != rival.content_hash ? "other source, headers, options or launches"
                                                               : "another reference, other tensors or tolerances");
}

CurrentSolvers newest_solvers(const SolverList& newest_to_oldest) {
  CurrentSolvers current;
  for (const auto& solver : newest_to_oldest) {
    const Solver* rival = current.try_add(solver);
    if (rival == nullptr || rival == current.with_same_id(*solver)) continue;
    throw InputError{"{}, and a DB computes one function for each primitive; keep them apart, or rename one primitive",
                     explain_conflict(*solver, *rival)};
  }
  return current;
}

SolverList newest_first(std::span<const SystemDb> dbs) {
  SolversByBundle all;
  std::vector<RecordSummary> summaries;
  for (const SystemDb& db : dbs) {
    all.merge(by_bundle(db));
    summaries.push_back(summary_of(db.records));
  }
  return by_latest_record(all, summaries);
}

SolverList newest_first(std::span<const StreamedDb> dbs) {
  SolversByBundle all;
  std::vector<RecordSummary> summaries;
  for (const StreamedDb& db : dbs) {
    all.merge(by_bundle(db.outline));
    summaries.push_back(db.summary);
  }
  return by_latest_record(all, summaries);
}

bool is_refuted(const Record& record, const Solver& solver, const std::set<RejectedConfig>& rejected) {
  const RejectedConfig first{solver.content_hash, record.config, solver.verification_hash, record.problem};
  const auto subject = [](const RejectedConfig& of) {
    return std::tie(of.solver_content, of.config, of.solver_verification, of.problem);
  };
  for (auto each = rejected.lower_bound(first); each != rejected.end() && subject(*each) == subject(first); ++each) {
    if (each->found_at > record.measured_at || each->compiler == record.toolchain.compiler) return true;
  }
  return false;
}

void AbandonedBuilds::add(const Record& removed, const SystemDb& db) {
  // A model may choose a config that no record has.
  if (removed.build && std::ranges::count(db.models, removed.solver_bundle, &SolverModel::solver_bundle) == 0)
    keys.insert(*removed.build);
}

void drop_unused(StreamedDb& db, AbandonedBuilds abandoned) {
  const auto unused = std::make_shared<const UnusedCode>(unused_code(std::move(abandoned), db.records, db.builds));
  db.builds =
      rows_where(std::move(db.builds), [unused](const Build& build) { return !unused->builds.contains(build.key); });
  db.objects = rows_where(std::move(db.objects),
                          [unused](const CompressedObject& object) { return !unused->objects.contains(object.first); });
  drop_unused_solvers(db.outline, db.summary);
}

std::vector<Record> remove_records(SystemDb& db,
                                   const std::function<bool(const Record&, const Solver&)>& should_remove) {
  const auto solvers = by_bundle(db);
  std::vector<Record> removed;
  for (Record& record : std::exchange(db.records, {})) {
    const bool is_gone = should_remove(record, *solvers.at(record.solver_bundle));
    (is_gone ? removed : db.records).push_back(std::move(record));
  }
  AbandonedBuilds abandoned;
  for (const Record& record : removed) abandoned.add(record, db);
  const UnusedCode unused = unused_code(std::move(abandoned), rows_in(db.records), rows_in(db.builds));
  std::erase_if(db.builds, [&](const Build& build) { return unused.builds.contains(build.key); });
  for (const Hash& object : unused.objects) db.objects.erase(object);
  drop_unused_solvers(db, summary_of(db.records));
  return removed;
}

void remove_outdated_models(SystemDb& db, const CurrentSolvers& current) {
  const auto solvers = by_bundle(db);
  std::erase_if(db.models, [&](const SolverModel& model) {
    const auto found = solvers.find(model.solver_bundle);
    return found == solvers.end() || current.conflicting_with(*found->second) != nullptr;
  });
}

std::vector<Record> remove_outdated(SystemDb& db, const CurrentSolvers& current) {
  remove_outdated_models(db, current);
  return remove_records(db, [&](const Record& record, const Solver& solver) {
    return current.conflicting_with(solver) != nullptr || is_refuted(record, solver, db.rejected);
  });
}

}  // namespace tunefarm
