#include "coordinator/store/findings.h"

namespace tunefarm::store {
namespace {

constexpr auto find_target_sql = R"(
  SELECT id FROM target WHERE (backend, arch, compute_units, product) = ($1, $2, $3, $4))";

constexpr auto harmful_trials_sql = R"(
  SELECT t.config, t.verification_hash, p.key, iso_8601(max(t.stored_at)), k.compiler
  FROM solver_trial t JOIN problem p ON p.id = t.problem_id JOIN toolchain k ON k.id = t.toolchain_id
  WHERE (t.target_id, t.content_hash, t.verification_hash) = ($1, $2, $3) AND t.status <> 'ok' AND is_harmful(t.status)
  GROUP BY 1, 2, 3, 5
  UNION ALL
  SELECT config, '', '', '', '' FROM release_rejection WHERE (target_id, content_hash, release_id) = ($1, $2, $4))";

// If an edited solver fails against the same reference, the old code's records stand. If the reference has changed too,
// every record of the old version is withdrawn.
constexpr auto record_statuses_sql = R"(
  WITH own AS (
    SELECT r.*, p.key, v.bundle_hash
    FROM unnest($2::text[], $3::text[], $4::text[], $5::text[]) AS given (problem, bundle_hash, config, measured_at)
         JOIN problem p ON p.key = given.problem
         JOIN record_version r ON (r.problem_id, r.target_id, r.config) = (p.id, $1, given.config)
         JOIN trial t ON t.id = r.trial_id AND iso_8601(t.stored_at) = given.measured_at
         JOIN search s ON s.id = r.search_id
         JOIN solver_version v ON (v.id, v.bundle_hash) = (s.solver_version_id, given.bundle_hash)),
  failed AS (
    SELECT r.id, r.content_hash, r.verification_hash, latest.content_hash = r.content_hash AS is_own_code
    FROM record_version r JOIN problem p ON p.id = r.problem_id
         JOIN latest_solver latest ON (latest.solver, latest.primitive, latest.lineage) = (r.solver, p.primitive, r.lineage)
    WHERE r.target_id = $1 AND r.content_hash IN (SELECT content_hash FROM own)
      AND latest.verification_hash <> r.verification_hash AND EXISTS (
        SELECT FROM solver_trial t
        WHERE (t.content_hash, t.verification_hash, t.target_id, t.problem_id, t.config)
              = (latest.content_hash, latest.verification_hash, r.target_id, r.problem_id, r.config)
          AND is_harmful(t.status)))
  SELECT key, bundle_hash, bool_and(id IN (SELECT id FROM failed WHERE is_own_code)),
         bool_and(voided_at IS NOT NULL OR (change IS NULL AND id IN (SELECT record_id FROM broken_record))
                  OR (content_hash, verification_hash) IN (SELECT content_hash, verification_hash FROM failed)),
         bool_and(change IS NOT NULL)
  FROM own GROUP BY 1, 2)";

constexpr auto lineages_sql = R"(
  SELECT a.lineage = b.lineage FROM solver_version a, solver_version b WHERE (a.bundle_hash, b.bundle_hash) = ($1, $2))";

constexpr auto one_project_sql = R"(
  SELECT coalesce(bool_or(
    CASE WHEN a.solver = b.solver OR a.solver = ANY(b.former_ids) OR b.solver = ANY(a.former_ids) THEN a.lineage = b.lineage
         ELSE regexp_replace(a.home, '[^/]*$', '') = regexp_replace(b.home, '[^/]*$', '') END), true)
  FROM solver_version a, solver_version b WHERE (a.bundle_hash, b.bundle_hash) = ($1, $2))";

constexpr auto add_probe_sql = R"(
  INSERT INTO probe (target_id, content_hash, verification_hash, config, fixed_fields, status, log, worker_id,
                     toolchain_id)
  SELECT f.target_id, v.content_hash, v.verification_hash, $2, $3, $4, $5, $6, $7
  FROM search s JOIN finals f ON f.id = s.finals_id JOIN solver_version v ON v.id = s.solver_version_id
  WHERE s.id = $1)";

constexpr auto finished_probes_sql = R"(
  SELECT config, fixed_fields FROM standing_probe
  WHERE (target_id, content_hash, verification_hash) = ($1, $2, $3) AND config = ANY($4::text[])
    AND toolchain_id = $5 AND (status = 'ok' OR is_harmful(status)))";

constexpr auto probed_configs_sql = R"(
  SELECT config, fixed_fields, split_part(log, E'\n', 1) FROM standing_probe
  WHERE (target_id, content_hash, verification_hash) = ($1, $2, $3))";

}  // namespace

std::optional<TargetId> find_target(sql::Transaction& tx, const Target& target) {
  return tx.first<TargetId>(find_target_sql, target.backend, target.arch, target.compute_units, target.product);
}

std::set<RejectedConfig> rejected_configs(sql::Transaction& tx, TargetId target, const SolverList& solvers,
                                          std::optional<ReleaseId> release) {
  std::set<RejectedConfig> rejected;
  for (const auto& solver : solvers) {
    for (sql::Row& row : tx.run(harmful_trials_sql, target, solver->content_hash, solver->verification_hash, release)) {
      RejectedConfig each{solver->content_hash};
      row.read(each.config, each.solver_verification, each.problem, each.found_at, each.compiler);
      if (solver->is_opaque() || solver->kind->is_library()) each.compiler.clear();
      rejected.insert(std::move(each));
    }
  }
  return rejected;
}

std::map<RecordKey, RecordStatus> record_statuses(sql::Transaction& tx, const SystemDb& db) {
  std::map<RecordKey, RecordStatus> known;
  for (sql::Row& row :
       tx.run(record_statuses_sql, find_target(tx, db.target), sql::column(db.records, &Record::problem),
              sql::column(db.records, &Record::solver_bundle), sql::column(db.records, &Record::config),
              sql::column(db.records, &Record::measured_at))) {
    RecordKey key;
    RecordStatus each;
    row.read(key.first, key.second, each.is_wrong, each.is_withdrawn, each.is_outdated);
    known.emplace(std::move(key), each);
  }
  return known;
}

std::optional<bool> share_lineage(sql::Transaction& tx, const Hash& one, const Hash& other) {
  return tx.first<bool>(lineages_sql, one, other);
}

bool is_one_project(sql::Transaction& tx, const Solver& one, const Solver& other) {
  return one.primitive.is_builtin == other.primitive.is_builtin &&
         tx.one<bool>(one_project_sql, one.bundle.hash(), other.bundle.hash());
}

void add_probe(sql::Transaction& tx, WorkerId worker, ToolchainId toolchain, const message::Probe& probe) {
  const auto log = probe.failure ? std::optional{sql::without_nul(probe.failure->log)} : std::nullopt;
  tx.run(add_probe_sql, probe.search, probe.config, probe.fixed_fields,
         probe.failure ? name_of(probe.failure->fault) : "ok", log, worker, toolchain);
}

std::vector<ProbedConfig> finished_probes(sql::Transaction& tx, TargetId target, const SolverVersion& solver,
                                          const std::vector<std::string>& configs, ToolchainId toolchain) {
  return tx.run(finished_probes_sql, target, solver.content, solver.verification, configs, toolchain)
      .as(&ProbedConfig::config, &ProbedConfig::fixed_fields);
}

std::set<ProbedConfig> probed_configs(sql::Transaction& tx, TargetId target, const SolverList& solvers) {
  std::set<ProbedConfig> probed;
  for (const auto& solver : solvers) {
    for (sql::Row& row : tx.run(probed_configs_sql, target, solver->content_hash, solver->verification_hash)) {
      ProbedConfig each{solver->version()};
      row.read(each.config, each.fixed_fields, each.failure);
      probed.insert(std::move(each));
    }
  }
  return probed;
}

}  // namespace tunefarm::store
