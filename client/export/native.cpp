#include "client/export/native.h"

#include "client/db/merge.h"
#include "client/db/parts.h"
#include "common/base/file_batch.h"
#include "common/base/log.h"
#include "common/domain/config_text.h"
#include "coordinator/store/findings.h"
#include "spec/solver/instance.h"
#include "sysdb/native.h"
#include "sysdb/native_file.h"
#include "sysdb/ranking.h"

namespace tunefarm::client {
namespace {

std::set<fs::path> native_files_in(const fs::path& folder) {
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder}) {
    const fs::path& path = entry.path();
    if (is_native_name(path) && !path.filename().native().starts_with('.')) files.insert(path);
  }
  return files;
}

[[noreturn]] void refuse_other_project(const fs::path& file, const Solver& theirs) {
  throw InputError{
      "{} has records of another project's {}, whose '{}' is not this one, and a DB computes one function for each "
      "primitive; export into another folder, or delete the file",
      file.string(), theirs.id, theirs.primitive.name};
}

// What one of the folder's files is to hold.
struct Revision {
  fs::path file;
  SystemDb db;
  std::int64_t stale = 0;             // The records that were taken out, and that nothing replaces.
  bool drops_foreign_record = false;  // This store could not export it again, so the old file is kept aside.
};

class Reviser {
 public:
  Reviser(sql::Transaction& tx, const std::vector<SystemDb>& fresh) : tx_{tx}, current_solvers_{newest_first(fresh)} {
    for (const SystemDb& db : fresh) {
      note_dates(db, fresh_dates_);
      projects_.add(summary_of(db.records));
    }
  }

  // `fresh` is for the same target, and may be empty.
  Revision revise(const fs::path& file, SystemDb old, SystemDb fresh) {
    const std::map<store::RecordKey, store::RecordStatus> known = store::record_statuses(tx_, old);
    check_projects(file, old, known);
    add_findings(old);
    const SolversByBundle solvers = by_bundle(fresh);
    std::map<std::pair<std::string, std::string>, const Record*> slots;
    for (const Record& record : fresh.records) slots[{record.problem, record.solver}] = &record;
    std::vector<Record> gone = remove_outdated(old, current_solvers_);
    const auto is_settled = [&](const Record& record, const Solver& solver) {
      const auto hindsight = known.find({record.problem, record.solver_bundle});
      if (hindsight != known.end() && hindsight->second.is_withdrawn) return true;
      const Solver* heir = current_solvers_.with_same_id(solver);
      if (heir == nullptr || !slots.contains({record.problem, heir->id})) return false;
      const Record& rival = *slots.at({record.problem, heir->id});
      // A function's record brings no code of its own, so its time holds only with the packages that it had.
      if (heir->python && !heir->kind->is_compiled && rival.toolchain.compiler != record.toolchain.compiler)
        return true;
      // The store has weighed its own records already. Another's may be faster, but must still be valid.
      return hindsight != known.end() || heir->id != record.solver ||
             !accepts(solvers.at(rival.solver_bundle), fresh.target, record);
    };
    std::ranges::move(remove_records(old, is_settled), std::back_inserter(gone));
    Revision revision{file};
    for (const Record& record : gone) {
      if (!slots.contains({record.problem, record.solver})) ++revision.stale;
      if (!known.contains({record.problem, record.solver_bundle})) revision.drops_foreign_record = true;
    }
    const auto note = [&](const Conflict& each) {
      if (each.dropped.input == 0 && each.dropped.value.config != each.kept.value.config)
        revision.drops_foreign_record = true;
    };
    revision.db = contents_of(merge_native({stream_of(old), stream_of(fresh)}, MergeRule::fastest, note));
    return revision;
  }

 private:
  // By bundle: when its latest record was measured.
  using Dates = std::map<Hash, std::string>;

  static void note_dates(const SystemDb& db, Dates& dates) {
    for (const Record& record : db.records)
      dates[record.solver_bundle] = std::max(dates[record.solver_bundle], record.measured_at);
  }

  static bool accepts(const std::shared_ptr<const Solver>& solver, const Target& target, const Record& record) {
    const Instance instance{solver, Problem::from_key(record.problem), target};
    return !instance.obstacle() && instance.accepts(record.config);
  }

  // An edit replaces the solver's old records. Another project's are not ours to replace, and nor are those of a later
  // edit.
  void check_projects(const fs::path& file, const SystemDb& old,
                      const std::map<store::RecordKey, store::RecordStatus>& known) {
    Dates old_dates;
    note_dates(old, old_dates);
    projects_.add(summary_of(old.records));
    for (const auto& solver : old.solvers) {
      const Solver* rival = current_solvers_.conflicting_with(*solver);
      if (rival == nullptr) continue;
      const Hash bundle = solver->bundle.hash();
      const auto is_outdated = [&](const auto& each) { return each.first.second == bundle && each.second.is_outdated; };
      const bool is_edit = rival == current_solvers_.with_same_id(*solver)
                               ? store::share_lineage(tx_, bundle, rival->bundle.hash())
                                     .value_or(projects_.same_project(*solver, *rival) == true)
                               : std::ranges::any_of(known, is_outdated);
      if (!is_edit) refuse_other_project(file, *solver);
      if (old_dates[bundle] > fresh_dates_[rival->bundle.hash()]) {
        throw InputError{
            "{} has records of a newer version of {}; to go back to this one, export into another folder, or delete "
            "the file",
            file.string(), solver->id};
      }
    }
  }

  void add_findings(SystemDb& db) const {
    const std::optional<TargetId> target = store::find_target(tx_, db.target);
    if (!target) return;
    db.rejected.merge(store::rejected_configs(tx_, *target, db.solvers, std::nullopt));
    std::set<ProbedConfig> probed = store::probed_configs(tx_, *target, db.solvers);
    // The store's verdict is the later one.
    std::erase_if(db.probed, [&](ProbedConfig each) {
      each.failure.reset();
      const auto same = probed.lower_bound(each);
      return same != probed.end() && std::tie(same->solver, same->config, same->fixed_fields) ==
                                         std::tie(each.solver, each.config, each.fixed_fields);
    });
    db.probed.merge(probed);
  }

  sql::Transaction& tx_;
  CurrentSolvers current_solvers_;
  Dates fresh_dates_;
  ProjectIndex projects_;
};

void warn_of_unranked(const SystemDb& db) {
  std::map<std::string_view, const Record*> firsts;
  std::set<std::string_view> problems;
  for (const Record& record : db.records) {
    if (!are_comparable(record, *firsts.try_emplace(record.problem, &record).first->second))
      problems.insert(record.problem);
  }
  if (problems.empty()) return;
  log::warn(
      "for {}, such as {}, the solvers were timed on different devices or in different timing modes, so the answer may "
      "not be the fastest; a --find-only campaign with all of them ranks them",
      counted(std::ssize(problems), "problem"), *problems.begin());
}

void warn_of_failed_probes(const SystemDb& db) {
  for (const auto& solver : db.solvers) {
    const Hash bundle = solver->bundle.hash();
    std::set<std::string_view> winners;
    for (const Record& record : db.records) {
      if (record.solver_bundle == bundle) winners.insert(record.config);
    }
    const auto failed = std::ranges::find_if(db.probed, [&](const ProbedConfig& each) {
      return each.failure && each.solver == solver->version() && winners.contains(each.config);
    });
    if (failed == db.probed.end()) continue;
    log::warn("{} {} is served only for the shapes that it was tuned for, since it failed on {}", solver->id,
              with_names(strings_of(solver->params, &ParamSpec::name), failed->config), *failed->failure);
  }
}

void carry_out(const Revision& revision, FileBatch& batch) {
  if (revision.drops_foreign_record) {
    log::warn("{} had records from another store that give way to these; it is kept as {}", revision.file.string(),
              keep_aside(revision.file).string());
  }
  if (revision.stale > 0) {
    log::warn("took {} out of {}: their solver has changed since, or they broke", counted(revision.stale, "record"),
              revision.file.string());
  }
  if (revision.db.records.empty()) {
    batch.remove(revision.file.filename());
    return;
  }
  warn_of_unranked(revision.db);
  warn_of_failed_probes(revision.db);
  write_native(revision.db, batch.draft_of(revision.file.filename()));
}

}  // namespace

void check_native_folder(const fs::path& folder, const Campaign& campaign) {
  if (campaign.settings.compile_only) return;
  std::set<std::string_view> primitives;
  for (const WeightedProblem& each : campaign.problems) primitives.insert(each.problem.primitive);
  CurrentSolvers current_solvers;
  for (const auto& solver : campaign.solvers) {
    if (primitives.contains(solver->primitive.name)) current_solvers.try_add(solver);
  }
  for (const fs::path& path : native_files_in(folder)) {
    const NativeFile file{path};
    for (const auto& [number, version] : file.versions()) {
      const std::shared_ptr<const Solver> solver = file.solver(number);
      if (current_solvers.conflicting_with(*solver) != nullptr && current_solvers.with_same_id(*solver) == nullptr)
        refuse_other_project(path, *solver);
    }
  }
}

std::vector<fs::path> export_native(sql::Transaction& tx, std::vector<SystemDb> dbs, const fs::path& folder) {
  FileBatch batch{folder};
  Reviser reviser{tx, dbs};
  std::map<fs::path, SystemDb> fresh;
  std::vector<fs::path> files;
  for (SystemDb& db : dbs) {
    files.push_back(folder / native_file_name(db.target));
    fresh.emplace(files.back(), std::move(db));
  }
  std::vector<Revision> revisions;
  for (const fs::path& file : native_files_in(folder)) {
    SystemDb old = read_native(file);
    const bool is_ours = file.filename() == native_file_name(old.target);
    if (const auto same = fresh.extract(file)) {
      if (!is_ours)
        throw InputError{"{} is for another target, {}; move it away", file.string(), old.target.describe()};
      revisions.push_back(reviser.revise(file, std::move(old), std::move(same.mapped())));
      continue;
    }
    const SystemDb before{.target = old.target, .rejected = old.rejected, .probed = old.probed};
    Revision revision = reviser.revise(file, std::move(old), {.target = before.target});
    const bool is_changed =
        revision.stale > 0 || revision.db.rejected != before.rejected || revision.db.probed != before.probed;
    if (!is_ours && revision.stale > 0) {
      throw InputError{"{} would go on serving {} of an older version; move it out of the folder", file.string(),
                       counted(revision.stale, "record")};
    }
    if (is_ours && is_changed) revisions.push_back(std::move(revision));
  }
  for (auto& [file, db] : fresh) revisions.push_back({file, std::move(db)});
  for (const Revision& revision : revisions) carry_out(revision, batch);
  batch.commit();
  return files;
}

}  // namespace tunefarm::client
