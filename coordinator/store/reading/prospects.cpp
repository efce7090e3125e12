#include "coordinator/store/reading/prospects.h"

namespace tunefarm::store::reading {
namespace {

// A search that is complete short of max_configs has reached the end of its space, whatever the space's size says.
constexpr auto prospects_sql = R"(
  WITH timed AS (
    SELECT s.id, s.stop, s.solver_version_id, f.target_id, f.problem_id, s.passed + s.rejected AS tried, s.spent_ms,
           s.best_ms, s.expected_gain, min(s.best_ms) OVER (PARTITION BY f.id) AS problem_best_ms,
           CASE WHEN s.stop IN ('searched_whole', 'broke_off') THEN 0
                WHEN s.stop = 'complete' AND coalesce(s.planned < c.max_configs, true) THEN 0
                ELSE coalesce(s.space_size, 1e18) - s.passed - s.rejected END AS untried
    FROM campaign c JOIN finals f ON f.campaign_id = c.id JOIN search s ON s.finals_id = f.id
    WHERE c.id = $1 AND coalesce(f.id = $2, true) AND NOT (c.find_only OR c.compile_only OR c.compares)
      AND s.state <> 'failed' AND s.best_ms IS NOT NULL),
  chosen AS (
    SELECT t.*, listed.weight FROM timed t JOIN campaign_problem listed ON (listed.campaign_id, listed.problem_id) = ($1, t.problem_id)
    WHERE untried > 0
    ORDER BY listed.weight * problem_best_ms * (problem_best_ms / best_ms) ^ 2 / (tried + 1) / (spent_ms + 300) DESC, t.id
    LIMIT 300)
  SELECT t.id, t.target_id, p.key, v.solver, coalesce(t.stop IN ('converged', 'behind'), false), t.tried, t.spent_ms,
         t.best_ms, t.expected_gain, t.untried, t.weight, t.problem_best_ms
  FROM chosen t JOIN problem p ON p.id = t.problem_id JOIN solver_version v ON v.id = t.solver_version_id)";

}  // namespace

std::vector<SearchProspect> prospects(sql::Transaction& tx, CampaignId campaign, std::optional<FinalsId> finals) {
  std::vector<SearchProspect> found;
  for (sql::Row& row : tx.run(prospects_sql, campaign, finals)) {
    auto& [search, target, problem, solver, stopped_early, p] = found.emplace_back();
    row.read(search, target, problem, solver, stopped_early, p.stats.tried, p.stats.spent, p.stats.best,
             p.stats.expected_gain, p.untried, p.weight, p.problem_best);
  }
  return found;
}

std::optional<std::string> command_of(sql::Transaction& tx, CampaignId campaign) {
  return tx.one<std::optional<std::string>>("SELECT command FROM campaign WHERE id = $1", campaign);
}

}  // namespace tunefarm::store::reading
