#include "coordinator/store/pruning.h"

namespace tunefarm::store {
namespace {

constexpr auto mark_pruned_sql = R"(
  UPDATE campaign SET pruned = true WHERE ended_at <= now() - $1 * interval '1 ms' RETURNING id)";

constexpr auto prune_trials_sql = R"(
  WITH old_search AS (
    SELECT s.id FROM search s JOIN finals f ON f.id = s.finals_id WHERE f.campaign_id = ANY($1::bigint[])),
  awaited AS (
    SELECT listed.problem_id FROM campaign c JOIN campaign_problem listed ON listed.campaign_id = c.id
    WHERE c.state IN ('running', 'paused')),
  unneeded AS (
    SELECT t.id, t.config, t.status, f.problem_id, f.target_id
    FROM finals f JOIN search s ON s.finals_id = f.id JOIN trial t ON t.search_id = s.id
    WHERE f.campaign_id = ANY($1::bigint[]) AND NOT EXISTS (SELECT FROM awaited WHERE problem_id = f.problem_id)
      AND NOT EXISTS (SELECT FROM record r JOIN trial own ON own.id = r.trial_id WHERE own.job_id = t.job_id)
      AND (NOT is_harmful(t.status) OR t.voided_at IS NOT NULL) AND NOT EXISTS (SELECT FROM recheck WHERE trial_id = t.id)
      AND NOT EXISTS (SELECT FROM reused_trial r
                      WHERE r.trial_id = t.id AND NOT EXISTS (SELECT FROM old_search WHERE id = r.search_id))),
  kept_pass AS (
    SELECT t.config, f.problem_id, f.target_id
    FROM finals f JOIN search s ON s.finals_id = f.id JOIN trial t ON t.search_id = s.id
    WHERE t.purpose = 'search' AND t.status = 'ok' AND NOT EXISTS (SELECT FROM unneeded WHERE id = t.id)),
  doomed AS (
    SELECT id FROM unneeded WHERE status = 'ok'
    UNION ALL
    SELECT id FROM unneeded u WHERE status <> 'ok' AND NOT EXISTS (
      SELECT FROM kept_pass k WHERE (k.config, k.problem_id, k.target_id) = (u.config, u.problem_id, u.target_id))),
  unlinked AS (DELETE FROM reused_trial WHERE trial_id IN (SELECT id FROM doomed)),
  deleted AS (DELETE FROM trial WHERE id IN (SELECT id FROM doomed) RETURNING id)
  SELECT count(*) FROM deleted)";

constexpr auto prune_jobs_sql = R"(
  DELETE FROM job j USING finals f
  WHERE f.id = j.finals_id AND f.campaign_id = ANY($1::bigint[]) AND j.state IN ('done', 'cancelled')
    AND NOT EXISTS (SELECT FROM trial WHERE job_id = j.id))";

constexpr auto prune_lists_sql = R"(
  DELETE FROM listed_space l USING search s JOIN finals f ON f.id = s.finals_id
  WHERE s.id = l.search_id AND f.campaign_id = ANY($1::bigint[]))";

}  // namespace

std::int64_t prune_trials(sql::Transaction& tx, Millis age) {
  // A campaign that came meanwhile could reuse a trial that is about to go.
  tx.script("LOCK TABLE campaign_problem IN SHARE MODE");
  const auto campaigns = tx.values<std::int64_t>(mark_pruned_sql, age);
  const auto deleted = tx.one<std::int64_t>(prune_trials_sql, campaigns);
  tx.run(prune_jobs_sql, campaigns);
  tx.run(prune_lists_sql, campaigns);
  return deleted;
}

}  // namespace tunefarm::store
