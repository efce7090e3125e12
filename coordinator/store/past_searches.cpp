#include "coordinator/store/past_searches.h"

namespace tunefarm::store {
namespace {

constexpr auto list_searches_sql = R"(
  SELECT s.id, p.key, f.target_id, v.bundle_hash
  FROM finals f JOIN problem p ON p.id = f.problem_id JOIN search s ON s.finals_id = f.id
       JOIN solver_version v ON v.id = s.solver_version_id
       JOIN campaign_problem listed ON (listed.campaign_id, listed.problem_id) = (f.campaign_id, f.problem_id)
  WHERE f.campaign_id = $1 AND ($2::text[] = '{}' OR listed.tags && $2) ORDER BY s.id)";

constexpr auto tried_configs_sql = R"(
  SELECT config, nullif(status, 'ok'), time_ms,
         to_char(stored_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"+00:00"'),
         coalesce(samples_ms, '{}')
  FROM search_trial WHERE for_search_id = $1 AND purpose = 'search' ORDER BY id)";

// Under a budget a search has several finals, of which the costliest stands for those of a plain campaign.
constexpr auto search_costs_sql = R"(
  SELECT p.key, f.target_id, s.spent_ms / own.configs,
         (SELECT coalesce(max(ms), 0) FROM (
            SELECT sum(spent_ms) AS ms FROM trial WHERE search_id = s.id AND purpose = 'final' GROUP BY job_id) passes),
         coalesce(s.stop IN ('budget', 'deadline'), false)
  FROM search s JOIN solver_version v ON v.id = s.solver_version_id JOIN finals f ON f.id = s.finals_id
       JOIN campaign c ON c.id = f.campaign_id JOIN problem p ON p.id = f.problem_id,
       LATERAL (SELECT s.passed + s.rejected - count(*) AS configs FROM reused_trial r JOIN trial t ON t.id = r.trial_id
                WHERE r.search_id = s.id AND t.purpose = 'search') own
  WHERE (v.solver = $1 OR v.solver = ANY($2)) AND v.primitive = $3 AND c.compile_only = $4
    AND NOT c.pruned AND s.spent_ms > 0 AND own.configs > 0
  ORDER BY s.id DESC LIMIT 1000)";

constexpr auto live_targets_sql = R"(
  SELECT DISTINCT d.target_id
  FROM worker w JOIN worker_device wd ON wd.worker_id = w.id JOIN device d ON d.id = wd.device_id
  WHERE w.alive_until > now() ORDER BY 1)";

// Subqueries with limits leave the planner no choice. Given plain joins, it may pair every search with every problem.
// BETWEEN, unlike =, makes it walk search_by_solver. The back ends in $2 are alike enough to learn from each other.
constexpr auto related_searches_sql = R"(
  WITH ours AS (
    SELECT v.*, f.problem_id, f.target_id, CASE WHEN t.backend = ANY($2) THEN '' ELSE t.backend END AS kind
    FROM search s JOIN solver_version v ON v.id = s.solver_version_id JOIN finals f ON f.id = s.finals_id
         JOIN target t ON t.id = f.target_id
    WHERE s.id = $1),
  versions AS (
    SELECT v.id, v.content_hash = ours.content_hash AS same_source
    FROM ours JOIN solver_version v ON (v.solver = ours.solver OR v.solver = ANY(ours.former_ids))
                                   AND (v.primitive, v.param_names) = (ours.primitive, ours.param_names)),
  kin AS NOT MATERIALIZED (
    SELECT s.id, s.finals_id, s.solver_version_id, its.*
    FROM search s, LATERAL (
      SELECT p.key, f.target_id = ours.target_id AS same_target
      FROM ours, finals f JOIN problem p ON p.id = f.problem_id JOIN target t ON t.id = f.target_id
           JOIN campaign c ON c.id = f.campaign_id
      WHERE f.id = s.finals_id AND CASE WHEN t.backend = ANY($2) THEN '' ELSE t.backend END = ours.kind AND NOT c.pruned LIMIT 1) its
    WHERE s.id <> $1 AND s.passed >= 4 AND s.best_ms IS NOT NULL)
  (SELECT k.id, key, same_target, same_source
   FROM finals f, LATERAL (SELECT * FROM kin WHERE finals_id = f.id OFFSET 0) k JOIN versions v ON v.id = k.solver_version_id
   WHERE f.problem_id = (SELECT problem_id FROM ours) ORDER BY k.id DESC LIMIT 32)
  UNION
  (SELECT k.id, key, same_target, same_source
   FROM versions v, LATERAL (SELECT * FROM kin WHERE solver_version_id BETWEEN v.id AND v.id
                             ORDER BY solver_version_id DESC, id DESC LIMIT 512) k
   ORDER BY k.id DESC LIMIT 512)
  ORDER BY id DESC)";

constexpr auto findings_sql = R"(
  SELECT config, CASE WHEN bool_and(status = 'ok') THEN min(time_ms) FILTER (WHERE purpose = 'search') END AS time
  FROM search_trial WHERE for_search_id = $1 AND (purpose = 'search' OR status <> 'ok')
  GROUP BY config ORDER BY time, config LIMIT $2)";

}  // namespace

std::vector<ListedSearch> list_searches(sql::Transaction& tx, CampaignId campaign,
                                        const std::vector<std::string>& tags) {
  return tx.run(list_searches_sql, campaign, tags)
      .as(&ListedSearch::id, &ListedSearch::problem, &ListedSearch::target, &ListedSearch::bundle);
}

std::vector<TriedConfig> tried_configs(sql::Transaction& tx, SearchId search) {
  using T = TriedConfig;
  return tx.run(tried_configs_sql, search).as(&T::config, &T::fault, &T::time, &T::stored_at, &T::samples);
}

std::vector<SearchCost> search_costs(sql::Transaction& tx, const Solver& solver, bool compile_only) {
  return tx.run(search_costs_sql, solver.id, solver.former_ids, solver.primitive.name, compile_only)
      .as(&SearchCost::problem, &SearchCost::target, &SearchCost::for_each_config, &SearchCost::finals,
          &SearchCost::is_limited);
}

std::vector<TargetId> live_targets(sql::Transaction& tx) { return tx.values<TargetId>(live_targets_sql); }

std::vector<RelatedSearch> related_searches(sql::Transaction& tx, SearchId search) {
  return tx.run(related_searches_sql, search, backends_where(&BackendTraits::compiles_by_name))
      .as(&RelatedSearch::search, &RelatedSearch::problem, &RelatedSearch::same_target, &RelatedSearch::same_source);
}

std::vector<Finding> findings(sql::Transaction& tx, SearchId search) {
  return tx.run(findings_sql, search, most_findings).as(&Finding::config, &Finding::time);
}

}  // namespace tunefarm::store
