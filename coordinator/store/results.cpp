#include "coordinator/store/results.h"

#include <set>
#include <utility>

#include "common/base/log.h"
#include "coordinator/store/builds.h"
#include "coordinator/store/catalog.h"
#include "coordinator/store/findings.h"
#include "coordinator/store/models.h"
#include "spec/solver/manifest.h"
#include "sysdb/ranking.h"
#include "sysdb/versions.h"

namespace tunefarm::store {
namespace {

constexpr auto declare_trials_sql = R"(
  DECLARE trials NO SCROLL CURSOR FOR
  SELECT t.id, p.key, v.solver, f.target_id, v.param_names, t.config, t.purpose, nullif(t.status, 'ok'), t.time_ms,
         cardinality(t.samples_ms), t.error, t.repeatable, array_to_string(t.samples_ms, ' '),
         t.timing_mode, t.job_id, w.name, d.uid, t.reused,
         extract(epoch FROM t.stored_at), t.log, k.*
  FROM finals f JOIN problem p ON p.id = f.problem_id JOIN search s ON s.finals_id = f.id
       JOIN solver_version v ON v.id = s.solver_version_id JOIN search_trial t ON t.for_search_id = s.id
       JOIN worker w ON w.id = t.worker_id LEFT JOIN device d ON d.id = t.device_id,
       LATERAL (SELECT max(registers), max(shared_bytes), max(scratch_bytes)
                FROM build_kernel WHERE build_key = t.build_key) k
  WHERE f.campaign_id = $1 ORDER BY t.id)";

constexpr auto recipe_sql = R"(
  SELECT t.seed, f.campaign_id, p.key, f.target_id, v.bundle_hash, t.config, t.purpose, t.timing_mode, c.compiler,
         c.runtime, s.pinned_build, t.device_id IS NOT NULL, nullif(t.status, 'ok'), t.time_ms,
         cardinality(t.samples_ms), t.error, t.log
  FROM trial t JOIN search s ON s.id = t.search_id JOIN finals f ON f.id = s.finals_id
       JOIN problem p ON p.id = f.problem_id JOIN solver_version v ON v.id = s.solver_version_id
       JOIN toolchain c ON c.id = t.toolchain_id
  WHERE t.id = $1)";

// A device is given as a token, because a system DB should not name a host.
constexpr auto records_sql = R"(
  SELECT r.target_id, listed.weight, v.algorithm, f.over_workspace = '{}',
         p.key, r.solver, r.config, v.bundle_hash, r.time_ms, r.default_config,
         r.default_time_ms, r.workspace_bytes, r.origin, r.verification, t.timing_mode, c.compiler, c.runtime,
         iso_8601(t.stored_at), t.build_key, stale.reason,
         (SELECT left(md5(host || ' ' || uid), 12) FROM device WHERE id = t.device_id),
         EXISTS (SELECT FROM search rival JOIN standing_record other ON other.search_id = rival.id
                 WHERE rival.finals_id = f.id AND rival.id <> s.id AND other.time_ms < r.time_ms), t.repeatable,
         v.project, r.speed_up_margin, coalesce(s.stop IN ('searched_whole', 'broke_off'), false)
  FROM record r JOIN problem p ON p.id = r.problem_id JOIN trial t ON t.id = r.trial_id
       JOIN toolchain c ON c.id = t.toolchain_id JOIN search s ON s.id = r.search_id
       JOIN solver_version v ON v.id = s.solver_version_id JOIN finals f ON f.id = s.finals_id
       JOIN campaign_problem listed ON (listed.campaign_id, listed.problem_id) = (f.campaign_id, f.problem_id)
       LEFT JOIN stale_record stale ON stale.record_id = r.id
  WHERE (f.campaign_id = $1 OR $1 IS NULL) AND r.id IN (
      SELECT record_id FROM release_record WHERE release_id = $3
      UNION ALL SELECT id FROM standing_record WHERE $1 IS NOT NULL
      UNION ALL SELECT id FROM current_record WHERE $1 IS NULL AND $3 IS NULL)
    AND ($2::text[] = '{}' OR EXISTS (
      SELECT FROM campaign_problem tagged
      WHERE tagged.problem_id = p.id AND tagged.campaign_id = coalesce($1, tagged.campaign_id) AND tagged.tags && $2))
  ORDER BY r.target_id, CASE WHEN $1 IS NULL THEN p.id ELSE listed.position END, r.time_ms, r.solver)";

constexpr auto compiled_sql = R"(
  SELECT p.key, v.solver, f.target_id, c.config, c.build_key
  FROM compiled_config c JOIN search s ON s.id = c.search_id JOIN finals f ON f.id = s.finals_id
       JOIN problem p ON p.id = f.problem_id JOIN solver_version v ON v.id = s.solver_version_id
  WHERE f.campaign_id = $1 ORDER BY s.id, c.config)";

bool are_rivals(const StoredRecord& one, const StoredRecord& other) {
  return one.target == other.target && one.record.problem == other.record.problem;
}

void add_solvers_and_code(sql::Transaction& tx, SystemDb& db, const std::vector<StoredModel>& models) {
  std::set<Hash> bundles;
  std::vector<Hash> keys;
  for (const Record& record : db.records) {
    bundles.insert(record.solver_bundle);
    if (record.build) keys.push_back(*record.build);
  }
  for (const auto& [model, builds] : models) {
    db.models.push_back(model);
    bundles.insert(model.solver_bundle);
    keys.insert(keys.end(), builds.begin(), builds.end());
  }
  for (const Hash& bundle : bundles) db.solvers.push_back(load_solver(find_bundle(tx, bundle).value()));
  db.builds = find_builds(tx, keys);
  if (const auto missing = std::set(keys.begin(), keys.end()).size() - db.builds.size(); missing > 0) {
    log::warn("the store lacks the code of {}; a --find-only campaign compiles it again",
              counted(static_cast<long long>(missing), "record"));
  }
  for (const Build& build : db.builds) {
    if (!db.objects.contains(build.object)) db.objects[build.object] = find_compressed_object(tx, build.object).value();
  }
}

}  // namespace

void for_each_trial(sql::Transaction& tx, CampaignId campaign, const std::function<void(const StoredTrial&)>& visit) {
  tx.run(declare_trials_sql, campaign);
  sql::drain_cursor(tx, "trials", 10000, [&](sql::Row& row) {
    StoredTrial t;
    row.read(t.id, t.problem, t.solver, t.target, t.params, t.config, t.purpose, t.fault, t.time, t.samples, t.error,
             t.repeatable, t.samples_ms, t.timing_mode, t.job, t.worker, t.device, t.reused, t.stored_at, t.log);
    if (const auto registers = row.next<std::optional<int>>()) {
      t.resources = {*registers, row.next<std::int64_t>(), row.next<std::int64_t>()};
    }
    visit(t);
  });
}

std::optional<TrialRecipe> find_trial(sql::Transaction& tx, TrialId trial) {
  std::vector<sql::Row> rows = tx.run(recipe_sql, trial);
  if (rows.empty()) return std::nullopt;
  TrialRecipe t{.seed = static_cast<std::uint64_t>(rows[0].next<std::int64_t>())};
  rows[0].read(t.campaign, t.problem, t.target, t.bundle, t.config, t.purpose, t.timing_mode, t.toolchain.compiler,
               t.toolchain.runtime, t.pinned_build, t.reached_device, t.fault, t.time, t.samples, t.error, t.log);
  return t;
}

std::vector<StoredRecord> get_records(sql::Transaction& tx, Only campaign, const std::vector<std::string>& tags) {
  return get_records_in(tx, {.campaign = campaign}, tags);
}

std::vector<StoredRecord> get_records_in(sql::Transaction& tx, const RecordScope& scope,
                                         const std::vector<std::string>& tags) {
  std::vector<StoredRecord> records;
  for (sql::Row& row : tx.run(records_sql, scope.campaign, tags, scope.release)) {
    auto& [target, weight, algorithm, optimal, r, stale, speed_up_margin, was_searched_whole] = records.emplace_back();
    row.read(target, weight, algorithm, optimal, r.problem, r.solver, r.config, r.solver_bundle, r.time,
             r.default_config, r.default_time, r.workspace_bytes, r.origin, r.verification, r.timing_mode,
             r.toolchain.compiler, r.toolchain.runtime, r.measured_at, r.build, stale, r.device, r.was_beaten,
             r.repeatable, r.project, speed_up_margin, was_searched_whole);
  }
  for (auto first = records.begin(); first != records.end();) {
    const auto end = std::find_if_not(first, records.end(), std::bind_front(are_rivals, std::cref(*first)));
    rank_records(std::span{first, end}, &StoredRecord::record);
    first = end;
  }
  return records;
}

std::vector<SystemDb> assemble_system_dbs(sql::Transaction& tx, const std::vector<StoredRecord>& records,
                                          const RecordScope& scope) {
  std::map<TargetId, std::vector<Record>> by_target;
  for (const StoredRecord& each : records) by_target[each.target].push_back(each.record);
  std::vector<SystemDb> dbs;
  for (auto& [target, its_records] : by_target) {
    dbs.push_back({.target = get_target(tx, target), .records = std::move(its_records)});
    add_solvers_and_code(tx, dbs.back(), exported_models(tx, target, scope));
    dbs.back().rejected = rejected_configs(tx, target, dbs.back().solvers, scope.release);
    dbs.back().probed = probed_configs(tx, target, dbs.back().solvers);
  }
  const CurrentSolvers current_solvers{newest_first(dbs)};
  std::map<std::string, std::vector<Record>> left_out;  // By the reason.
  for (SystemDb& db : dbs) {
    const std::map<RecordKey, RecordStatus> known = record_statuses(tx, db);
    for (const auto& solver : db.solvers) {
      const Solver* rival = current_solvers.conflicting_with(*solver);
      if (rival == nullptr) continue;
      if (solver->primitive.definition() != rival->primitive.definition() && !is_one_project(tx, *solver, *rival)) {
        throw InputError{
            "two projects in the store define '{}' differently, and a DB computes one function for each primitive; "
            "export one project's records with --campaign",
            solver->primitive.name};
      }
      std::ranges::copy_if(
          db.records, std::back_inserter(left_out[explain_conflict(*solver, *rival)]),
          [bundle = solver->bundle.hash()](const Record& each) { return each.solver_bundle == bundle; });
    }
    std::ranges::move(remove_records(db,
                                     [&](const Record& record, const Solver& solver) {
                                       return known.at({record.problem, record.solver_bundle}).is_wrong ||
                                              is_refuted(record, solver, db.rejected);
                                     }),
                      std::back_inserter(left_out["it has been found wrong"]));
    remove_outdated(db, current_solvers);
  }
  for (const auto& [reason, gone] : left_out) {
    if (gone.empty()) continue;
    log::warn("left out of the export: {}, such as that of {} for {}, as {}", counted(std::ssize(gone), "record"),
              gone[0].solver, gone[0].problem, reason);
  }
  std::erase_if(dbs, [](const SystemDb& db) { return db.records.empty(); });
  return dbs;
}

std::vector<CompiledConfig> compiled_configs(sql::Transaction& tx, CampaignId campaign) {
  using T = CompiledConfig;
  return tx.run(compiled_sql, campaign).as(&T::problem, &T::solver, &T::target, &T::config, &T::build);
}

std::vector<SolverRank> rank_solvers(std::span<const StoredRecord> records) {
  std::vector<SolverRank> ranks;
  bool seen_without_workspace = false;
  for (std::size_t i = 0; i < records.size(); ++i) {
    const bool is_first = i == 0 || !are_rivals(records[i - 1], records[i]);
    if (is_first) seen_without_workspace = false;
    const bool is_best = records[i].record.workspace_bytes == 0 && !std::exchange(seen_without_workspace, true);
    ranks.push_back({is_first ? 1 : ranks.back().rank + 1, is_best});
  }
  return ranks;
}

}  // namespace tunefarm::store
