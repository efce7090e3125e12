#include "coordinator/store/campaigns.h"

#include "coordinator/store/catalog.h"
#include "coordinator/store/miopen.h"

namespace tunefarm::store {
namespace {

constexpr auto add_campaign_sql = R"(
  INSERT INTO campaign (name, fingerprint, strategy, seed, max_configs, max_time_ms, run_timeout_ms, compile_timeout_ms,
                        timing_mode, compile_only, max_workspace, find_only, target_patterns, waiting_for,
                        racing, revalidate, compares, budget_ms, priority, stop_early, deadline_ms, command,
                        problem_options)
  VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22)
  RETURNING id)";

// In order of key, so that two submissions cannot deadlock.
constexpr auto put_problems_sql = R"(
  INSERT INTO problem (key, primitive) SELECT * FROM unnest($1::text[], $2::text[]) ORDER BY 1 ON CONFLICT DO NOTHING)";

constexpr auto link_problems_sql = R"(
  INSERT INTO campaign_problem (campaign_id, position, problem_id, weight, tags)
  SELECT $1, listed.position, p.id, listed.weight, listed.tags::text[]
  FROM unnest($2::text[], $3::bigint[], $4::text[]) WITH ORDINALITY AS listed (key, weight, tags, position)
       JOIN problem p USING (key))";

constexpr auto resumable_sql = R"(
  SELECT id FROM (SELECT id, state, revalidate FROM campaign WHERE fingerprint = $1 ORDER BY id DESC LIMIT 1) latest
  WHERE state IN ('running', 'paused') OR (state = 'done' AND $2 AND NOT revalidate
    AND id = (SELECT max(id) FROM campaign WHERE NOT compares) AND NOT EXISTS (
    SELECT FROM finals f JOIN search s ON s.finals_id = f.id WHERE f.campaign_id = latest.id AND (
      EXISTS (SELECT FROM compiled_config c
              WHERE c.search_id = s.id AND NOT EXISTS (SELECT FROM build WHERE key = c.build_key))
      OR EXISTS (SELECT FROM trial WHERE search_id = s.id AND status = 'over_memory_limit' AND voided_at IS NULL)))))";

constexpr auto find_campaign_sql = R"(
  SELECT id FROM campaign WHERE ($1::text IS NULL AND NOT compares) OR $1 IN (id::text, name)
  ORDER BY id::text = $1 DESC, id DESC LIMIT 1)";

constexpr auto settings_sql = R"(
  SELECT strategy, seed, max_configs, max_time_ms, run_timeout_ms, compile_timeout_ms, timing_mode, compile_only,
         max_workspace, find_only, racing, revalidate, compares, budget_ms, priority, stop_early, deadline_ms
  FROM campaign WHERE id = $1)";

constexpr auto awaited_sql = R"(
  SELECT id, unnest(waiting_for), compile_only FROM campaign
  WHERE state = 'running' AND coalesce(id = $1, fingerprint IS NULL))";

constexpr auto bind_sql = R"(
  WITH bound AS (UPDATE campaign SET waiting_for = array_remove(waiting_for, $2) WHERE id = $1)
  INSERT INTO campaign_target (campaign_id, target_id) SELECT $1, unnest($3::bigint[]) ON CONFLICT DO NOTHING)";

constexpr auto unplanned_sql = R"(
  WITH next AS (
    SELECT t.* FROM campaign_target t JOIN campaign c ON c.id = t.campaign_id
    WHERE c.state = 'running' AND coalesce(c.id = $1, c.fingerprint IS NULL)
      AND EXISTS (SELECT FROM campaign_problem p WHERE p.campaign_id = c.id AND p.position = t.planned_problems + 1)
    ORDER BY t.planned_problems, c.id LIMIT 1)
  SELECT next.campaign_id, next.target_id, p.id, p.key
  FROM next JOIN campaign_problem listed ON listed.campaign_id = next.campaign_id
                 AND listed.position BETWEEN next.planned_problems + 1 AND next.planned_problems + $2
            JOIN problem p ON p.id = listed.problem_id
  ORDER BY listed.position)";

constexpr auto mark_planned_sql = R"(
  UPDATE campaign_target SET planned_problems = planned_problems + $3 WHERE campaign_id = $1 AND target_id = $2)";

constexpr auto solvers_sql = R"(
  SELECT v.id, v.bundle_hash FROM campaign_solver c JOIN solver_version v ON v.id = c.solver_version_id
  WHERE c.campaign_id = $1 ORDER BY v.solver)";

constexpr auto end_sql = R"(
  UPDATE campaign c SET ended_at = now(), state = (
    SELECT CASE WHEN c.waiting_for = '{}' AND bool_and(s.state = 'done' AND s.stop IS DISTINCT FROM 'broke_off') AND NOT EXISTS (
      SELECT FROM job j JOIN finals own ON own.id = j.finals_id WHERE own.campaign_id = c.id AND j.state = 'set_aside')
      THEN 'done' ELSE 'failed' END
    FROM search s WHERE s.finals_id = ANY(ARRAY(SELECT id FROM finals WHERE campaign_id = c.id)))
  WHERE c.state = 'running' AND c.retry_after IS NULL
    AND (c.waiting_for = '{}' OR extract(epoch FROM now() - c.submitted_at) * 1000 >= c.deadline_ms)
    AND NOT EXISTS (SELECT FROM finals f WHERE f.campaign_id = c.id AND f.state = 'pending')
    AND NOT EXISTS (SELECT FROM campaign_target t JOIN campaign_problem p USING (campaign_id)
                    WHERE t.campaign_id = c.id AND p.position = t.planned_problems + 1)
  RETURNING id, name, state)";

constexpr auto give_up_sql = R"(
  WITH jobs AS (
    UPDATE job j SET state = 'cancelled' FROM finals f
    WHERE f.id = j.finals_id AND f.campaign_id = $1 AND j.state IN ('queued', 'leased'))
  UPDATE campaign SET state = 'failed', ended_at = now() WHERE id = $1 AND state IN ('running', 'paused'))";

// In order of key, so that two submissions cannot deadlock.
constexpr auto make_latest_sql = R"(
  INSERT INTO latest_solver (solver, primitive, lineage, content_hash, verification_hash)
  SELECT DISTINCT ON (known_as, v.primitive) known_as, v.primitive, v.lineage, v.content_hash, v.verification_hash
  FROM campaign c JOIN campaign_solver listed ON listed.campaign_id = c.id
       JOIN solver_version v ON v.id = listed.solver_version_id, unnest(v.former_ids || v.solver) AS known_as
  WHERE c.id = $1 AND NOT c.compares ORDER BY known_as, v.primitive, known_as <> v.solver
  ON CONFLICT (solver, primitive, lineage) DO UPDATE
  SET content_hash = excluded.content_hash, verification_hash = excluded.verification_hash)";

}  // namespace

CampaignId add_campaign(sql::Transaction& tx, const Campaign& campaign, const std::optional<Hash>& fingerprint) {
  const CampaignSettings& settings = campaign.settings;
  const auto id = tx.one<CampaignId>(
      add_campaign_sql, campaign.name, fingerprint, settings.strategy, settings.seed, settings.max_configs,
      settings.max_time, settings.run_timeout, settings.compile_timeout, settings.timing_mode, settings.compile_only,
      settings.max_workspace, settings.find_only,
      campaign.targets.empty() ? std::vector<std::string>{"*"} : campaign.targets, settings.racing, settings.revalidate,
      settings.compares, settings.budget, settings.priority, settings.stop_early, settings.deadline,
      campaign.repetition.command, campaign.repetition.problem_options);
  const std::string keys = sql::column(campaign.problems, [](const auto& each) { return each.problem.key; });
  tx.run(put_problems_sql, keys,
         sql::column(campaign.problems, [](const auto& each) { return each.problem.primitive; }));
  tx.run(link_problems_sql, id, keys, sql::column(campaign.problems, &WeightedProblem::weight),
         sql::column(campaign.problems, &WeightedProblem::tags));
  for (const auto& solver : campaign.solvers) {
    tx.run("INSERT INTO campaign_solver (campaign_id, solver_version_id) VALUES ($1, $2)", id, put_solver(tx, *solver));
  }
  if (campaign.miopen) put_miopen_choice(tx, id, *campaign.miopen);
  tx.run(make_latest_sql, id);
  return id;
}

std::optional<CampaignId> find_resumable_campaign(sql::Transaction& tx, const Hash& fingerprint, bool may_be_done) {
  return tx.first<CampaignId>(resumable_sql, fingerprint, may_be_done);
}

std::optional<CampaignId> find_requested_campaign(sql::Transaction& tx, const Hash& request) {
  return tx.first<CampaignId>(
      "SELECT id FROM campaign WHERE request_hash = $1 AND state IN ('running', 'paused') ORDER BY id DESC LIMIT 1",
      request);
}

void set_request_hash(sql::Transaction& tx, CampaignId campaign, const Hash& request) {
  tx.run("UPDATE campaign SET request_hash = $2 WHERE id = $1", campaign, request);
}

void resubmit(sql::Transaction& tx, CampaignId campaign) {
  tx.run(make_latest_sql, campaign);
  tx.run("UPDATE campaign SET state = 'running', resumed_at = now() WHERE id = $1 AND state IN ('running', 'paused')",
         campaign);
}

void restart_deadline(sql::Transaction& tx, CampaignId campaign) {
  tx.run("UPDATE campaign SET submitted_at = now() WHERE id = $1 AND state = 'running' AND deadline_ms IS NOT NULL",
         campaign);
}

CampaignId find_campaign(sql::Transaction& tx, const std::optional<std::string>& name_or_number) {
  if (const auto id = tx.first<CampaignId>(find_campaign_sql, name_or_number)) return *id;
  if (!name_or_number)
    throw InputError{"the store has no campaign yet; start one with `tunefarm run` or `tunefarm submit`"};
  throw InputError{"the store has no campaign '{}'; {}", *name_or_number,
                   suggest(*name_or_number, tx.values<std::string>("SELECT DISTINCT name FROM campaign"))};
}

CampaignSettings get_settings(sql::Transaction& tx, CampaignId campaign) {
  CampaignSettings settings;
  tx.run(settings_sql, campaign)
      .at(0)
      .read(settings.strategy, settings.seed, settings.max_configs, settings.max_time, settings.run_timeout,
            settings.compile_timeout, settings.timing_mode, settings.compile_only, settings.max_workspace,
            settings.find_only, settings.racing, settings.revalidate, settings.compares, settings.budget,
            settings.priority, settings.stop_early, settings.deadline);
  return settings;
}

std::vector<AwaitedTarget> awaited_targets(sql::Transaction& tx, Only only) {
  return tx.run(awaited_sql, only).as(&AwaitedTarget::campaign, &AwaitedTarget::pattern, &AwaitedTarget::compile_only);
}

void bind_targets(sql::Transaction& tx, const AwaitedTarget& awaited, const std::vector<TargetId>& targets) {
  tx.run(bind_sql, awaited.campaign, awaited.pattern, targets);
}

std::optional<Unplanned> next_unplanned(sql::Transaction& tx, Only only, int most) {
  Unplanned batch;
  for (sql::Row& row : tx.run(unplanned_sql, only, most)) {
    Unplanned::Entry& problem = batch.problems.emplace_back();
    row.read(batch.campaign, batch.target, problem.id, problem.key);
  }
  return batch.problems.empty() ? std::nullopt : std::optional{batch};
}

void mark_planned(sql::Transaction& tx, const Unplanned& batch) {
  tx.run(mark_planned_sql, batch.campaign, batch.target, batch.problems.size());
}

std::vector<CampaignSolver> campaign_solvers(sql::Transaction& tx, CampaignId campaign) {
  return tx.run(solvers_sql, campaign).as(&CampaignSolver::id, &CampaignSolver::bundle);
}

void give_up_campaign(sql::Transaction& tx, CampaignId campaign) { tx.run(give_up_sql, campaign); }

std::vector<EndedCampaign> end_finished_campaigns(sql::Transaction& tx) {
  return tx.run(end_sql).as(&EndedCampaign::id, &EndedCampaign::name, &EndedCampaign::state);
}

}  // namespace tunefarm::store
