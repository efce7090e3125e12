#include "coordinator/store/models.h"

#include "common/base/log.h"
#include "coordinator/store/catalog.h"
#include "coordinator/store/jobs.h"

namespace tunefarm::store {
namespace {

// Each trial weighs as much as it has samples. The sums are ordered, so that the same trials give the same bits.
constexpr auto pooled_times_sql = R"(
  WITH weighed AS (
    SELECT t.id AS trial_id, t.problem_id, t.config, t.build_key, ln(t.time_ms) AS log_ms,
           cardinality(t.samples_ms) AS weight, NOT c.compares AS tunes
    FROM solver_trial t JOIN toolchain k ON k.id = t.toolchain_id JOIN campaign c ON c.id = t.campaign_id
    WHERE (t.content_hash, t.verification_hash, t.target_id, k.compiler, k.runtime, t.timing_mode)
          = ($1, $2, $3, $4, $5, $6) AND t.status = 'ok')
  SELECT p.key, config, exp(sum(log_ms * weight ORDER BY trial_id) / sum(weight)),
         exp(sum(log_ms * weight ORDER BY trial_id) FILTER (WHERE tunes) / sum(weight) FILTER (WHERE tunes)),
         max(build_key), bool_or(b.key IS NOT NULL)
  FROM weighed JOIN problem p ON p.id = problem_id LEFT JOIN build b ON b.key = build_key
  GROUP BY p.key, config ORDER BY p.key, config)";

constexpr auto rejected_configs_sql = R"(
  SELECT DISTINCT t.config FROM solver_trial t JOIN toolchain k ON k.id = t.toolchain_id
  WHERE (t.content_hash, t.verification_hash, t.target_id, k.compiler, k.runtime) = ($1, $2, $3, $4, $5)
    AND t.status <> 'ok')";

constexpr auto bind_measured_sql = R"(
  WITH bound AS (UPDATE campaign SET waiting_for = '{}' WHERE id = $1)
  INSERT INTO campaign_target (campaign_id, target_id, planned_problems)
  SELECT DISTINCT $1::bigint, target_id, $2::bigint FROM finals WHERE campaign_id = $1)";

// It is draining from the start, so it proposes nothing and ends with its jobs.
constexpr auto add_measured_search_sql = R"(
  WITH f AS (
    INSERT INTO finals (campaign_id, problem_id, target_id, state, over_workspace, runs_commands)
    SELECT $1, id, $3, 'pending', '{}', $7 FROM problem WHERE key = $2
    ON CONFLICT (problem_id, target_id, campaign_id) DO UPDATE SET state = 'pending', runs_commands = finals.runs_commands OR $7
    RETURNING id)
  INSERT INTO search (finals_id, solver_version_id, state, default_config, planned)
  SELECT id, $4, 'draining', $5, $6 FROM f RETURNING finals_id, id)";

constexpr auto unfinished_measurements_sql = R"(
  SELECT id FROM campaign WHERE name = $1 AND compares AND state = 'running' AND (fingerprint IS NOT NULL) = $2
  ORDER BY id)";

constexpr auto add_model_sql = R"(
  INSERT INTO model (target_id, solver_version_id, toolchain_id, content, configs, build_keys)
  SELECT $1, $2, id, $5, $6, $7 FROM toolchain WHERE (compiler, runtime) = ($3, $4))";

constexpr auto exported_models_sql = R"(
  WITH chosen AS (
    SELECT model_id, NULL AS flaw FROM release_model WHERE release_id = $3
    UNION ALL
    SELECT n.id, n.flaw FROM newest_model n WHERE n.target_id = $1 AND $3 IS NULL AND ($2::bigint IS NULL OR EXISTS (
      SELECT FROM campaign_solver listed JOIN solver_version v ON v.id = listed.solver_version_id
      WHERE listed.campaign_id = $2 AND v.solver = n.solver
        AND (n.flaw IS NOT NULL OR (v.content_hash, v.verification_hash) = (n.content_hash, n.verification_hash)))))
  SELECT v.solver, v.bundle_hash, k.compiler, k.runtime, flaw = 'source', m.content, m.build_keys
  FROM chosen JOIN model m ON m.id = model_id JOIN solver_version v ON v.id = m.solver_version_id
       JOIN toolchain k ON k.id = m.toolchain_id
  WHERE m.target_id = $1 ORDER BY v.solver)";

constexpr auto pin_models_sql = R"(
  INSERT INTO release_model (release_id, model_id)
  SELECT $1, n.id FROM newest_model n WHERE n.flaw IS NULL AND (n.target_id, n.solver, n.content_hash) IN (
    SELECT r.target_id, r.solver, r.content_hash FROM release_record m JOIN record_version r ON r.id = m.record_id
    WHERE m.release_id = $1))";

void queue_measurements(sql::Transaction& tx, CampaignId campaign, const Measurements& wanted) {
  const TrialSource& source = *wanted.source;
  const SolverVersionId version = put_solver(tx, *source.solver);
  const Target target = get_target(tx, source.target);
  for (const auto& [problem, configs] : wanted.configs) {
    const std::optional<Config> anchor = Instance{source.solver, Problem::from_key(problem), target}.default_config();
    FinalsId finals{};
    SearchId search{};
    tx.run(add_measured_search_sql, campaign, problem, source.target, version,
           anchor ? std::optional{serialize(*anchor)} : std::nullopt, configs.size(), source.solver->needs_trust())
        .at(0)
        .read(finals, search);
    queue_in_batches(tx, finals, search, message::JobKind::benchmark, configs);
  }
}

}  // namespace

std::vector<PooledTime> pooled_times(sql::Transaction& tx, const TrialSource& source) {
  using T = PooledTime;
  return tx
      .run(pooled_times_sql, source.solver->content_hash, source.solver->verification_hash, source.target,
           source.toolchain.compiler, source.toolchain.runtime, source.timing_mode)
      .as(&T::problem, &T::config, &T::time, &T::tuning_time, &T::build, &T::has_code);
}

std::set<std::string> rejected_configs(sql::Transaction& tx, const TrialSource& source) {
  const auto configs =
      tx.values<std::string>(rejected_configs_sql, source.solver->content_hash, source.solver->verification_hash,
                             source.target, source.toolchain.compiler, source.toolchain.runtime);
  return {configs.begin(), configs.end()};
}

CampaignId add_measurements(sql::Transaction& tx, const std::string& name, const CampaignSettings& settings,
                            const std::vector<Measurements>& wanted, const std::optional<Hash>& fingerprint) {
  // Only how configs are timed carries over: no budget may cut the list short.
  Campaign campaign{.name = name,
                    .settings = {.strategy = Strategy::exhaustive,
                                 .seed = settings.seed,
                                 .priority = settings.priority,
                                 .stop_early = false,
                                 .run_timeout = settings.run_timeout,
                                 .compile_timeout = settings.compile_timeout,
                                 .timing_mode = wanted.at(0).source->timing_mode,
                                 .racing = settings.racing,
                                 .compares = true}};
  std::set<std::string> problems;
  std::set<Hash> bundles;
  for (const auto& [source, configs] : wanted) {
    if (bundles.insert(source->solver->bundle.hash()).second) campaign.solvers.push_back(source->solver);
    for (const auto& [problem, its] : configs) problems.insert(problem);
  }
  for (const std::string& problem : problems) campaign.problems.push_back({Problem::from_key(problem)});
  const CampaignId id = add_campaign(tx, campaign, fingerprint);
  for (const Measurements& each : wanted) queue_measurements(tx, id, each);
  tx.run(bind_measured_sql, id, problems.size());
  return id;
}

std::vector<CampaignId> unfinished_measurements(sql::Transaction& tx, const std::string& name, bool local) {
  return tx.values<CampaignId>(unfinished_measurements_sql, name, local);
}

void add_model(sql::Transaction& tx, const TrialSource& source, const StoredModel& stored) {
  tx.run(add_model_sql, source.target, put_solver(tx, *source.solver), source.toolchain.compiler,
         source.toolchain.runtime, encode_model(stored.model), stored.model.configs, stored.builds);
}

std::vector<StoredModel> exported_models(sql::Transaction& tx, TargetId target, const RecordScope& scope) {
  std::vector<StoredModel> models;
  for (sql::Row& row : tx.run(exported_models_sql, target, scope.campaign, scope.release)) {
    SolverModel model;
    row.read(model.solver, model.solver_bundle, model.toolchain.compiler, model.toolchain.runtime);
    if (const auto is_old = row.next<std::optional<bool>>()) {
      log::warn("left out of the export: the model of {}, {}; `tunefarm model` fits it again", model.solver,
                *is_old ? "which is of an older source" : "one of whose configs has since been rejected");
      continue;
    }
    decode_model(row.next<std::string>(), model);
    models.push_back({std::move(model), row.next<std::vector<Hash>>()});
  }
  return models;
}

void pin_models(sql::Transaction& tx, ReleaseId release) { tx.run(pin_models_sql, release); }

}  // namespace tunefarm::store
