#include "coordinator/store/reading/prospects.h"

namespace tunefarm::store::reading {
namespace {

// A search that is complete short of max_configs has reached the end of its space, whatever the space's size says.
// Where the finals have timed the solvers side by side, their times say which is ahead.
constexpr auto prospects_sql = R"(
  WITH timed AS (
    SELECT s.id, s.stop, s.solver_version_id, f.target_id, f.problem_id, s.passed + s.rejected AS tried,
           s.spent_ms + s.reused_ms AS spent_ms, s.expected_gain, s.finals_id, s.best_ms,
           min(s.best_ms) OVER (PARTITION BY f.id) AS problem_best_ms,
           CASE WHEN s.stop IN ('searched_whole', 'broke_off') THEN 0
                WHEN s.stop = 'complete' AND coalesce(s.planned < c.max_configs, true) THEN 0
                ELSE coalesce(s.space_size, 1e18) - s.passed - s.rejected END AS untried
    FROM campaign c JOIN finals f ON f.campaign_id = c.id JOIN search s ON s.finals_id = f.id
    WHERE c.id = $1 AND ($2::bigint IS NULL OR f.id = $2) AND NOT (c.find_only OR c.compile_only OR c.compares)
      AND s.state <> 'failed' AND s.best_ms IS NOT NULL),
  chosen AS (
    SELECT t.*, listed.weight FROM timed t JOIN campaign_problem listed ON (listed.campaign_id, listed.problem_id) = ($1, t.problem_id)
    WHERE untried > 0
    ORDER BY listed.weight * problem_best_ms * (problem_best_ms / best_ms) ^ 2 / (tried + 1) / (spent_ms + 300) DESC, t.id
    LIMIT 300)
  SELECT t.id, t.target_id, p.key, v.solver, coalesce(t.stop IN ('converged', 'behind'), false), t.tried, t.spent_ms,
         coalesce(confirmed.own_ms, t.best_ms), t.expected_gain, t.untried, t.weight,
         CASE WHEN confirmed.own_ms IS NULL THEN t.problem_best_ms ELSE confirmed.best_ms END,
         (SELECT max(f.campaign_id) FROM finals f JOIN search later ON later.finals_id = f.id
          WHERE (f.problem_id, f.target_id, later.solver_version_id) = (t.problem_id, t.target_id, t.solver_version_id)
            AND f.campaign_id > $1 AND later.passed + later.rejected > t.tried)
  FROM chosen t JOIN problem p ON p.id = t.problem_id JOIN solver_version v ON v.id = t.solver_version_id,
       LATERAL (SELECT min(r.time_ms) FILTER (WHERE s.id = t.id) AS own_ms, min(r.time_ms) AS best_ms
                FROM search s JOIN standing_record r ON r.search_id = s.id WHERE s.finals_id = t.finals_id) confirmed)";

constexpr auto repetition_sql =
    "SELECT coalesce(command, ''), coalesce(problem_options, '') FROM campaign WHERE id = $1";

}  // namespace

std::vector<SearchProspect> prospects(sql::Transaction& tx, CampaignId campaign, std::optional<FinalsId> finals) {
  std::vector<SearchProspect> found;
  for (sql::Row& row : tx.run(prospects_sql, campaign, finals)) {
    auto& [search, target, problem, solver, stopped_early, continued_by, p] = found.emplace_back();
    row.read(search, target, problem, solver, stopped_early, p.stats.tried, p.stats.spent, p.stats.best,
             p.stats.expected_gain, p.untried, p.weight, p.problem_best, continued_by);
  }
  return found;
}

Repetition repetition_of(sql::Transaction& tx, CampaignId campaign) {
  Repetition found;
  tx.run(repetition_sql, campaign).at(0).read(found.command, found.problem_options);
  return found;
}

}  // namespace tunefarm::store::reading
