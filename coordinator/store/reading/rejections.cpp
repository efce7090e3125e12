#include "coordinator/store/reading/rejections.h"

namespace tunefarm::store::reading {
namespace {

// Only a search that counts a rejection can have reused one.
constexpr auto scoped_rejections_sql = R"(
  WITH scope AS (
    SELECT s.id, s.solver_version_id, s.rejected FROM finals f JOIN search s ON s.finals_id = f.id
    WHERE f.campaign_id = $1 AND ($2::bigint IS NULL OR s.id = $2)),
  rejection AS (
    SELECT t.id, t.status, s.solver_version_id FROM scope s JOIN trial t ON t.search_id = s.id
    WHERE t.status <> 'ok' AND t.voided_at IS NULL
    UNION ALL
    SELECT t.id, t.status, s.solver_version_id
    FROM scope s JOIN reused_trial r ON r.search_id = s.id JOIN trial t ON t.id = r.trial_id
    WHERE s.rejected > 0 AND t.status <> 'ok' AND t.voided_at IS NULL))";

constexpr auto rejection_groups_sql = R"(
  SELECT status, v.solver, sum(trials), min(first_id)
  FROM (SELECT status, solver_version_id, count(*) AS trials, min(id) AS first_id FROM rejection GROUP BY 1, 2) counted
       JOIN solver_version v ON v.id = solver_version_id
  GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2)";

constexpr auto rejected_trials_sql = " SELECT id FROM rejection WHERE status = $3 ORDER BY id OFFSET $4 LIMIT $5";

constexpr auto trial_details_sql = R"(
  SELECT t.id, t.search_id, p.key, v.solver, v.param_names, t.config, t.purpose, nullif(t.status, 'ok'), t.time_ms,
         coalesce(array_to_string(t.samples_ms::real[], ' '), ''), coalesce(t.log, ''), w.name, c.compiler,
         t.voided_at IS NOT NULL, f.runs_commands
  FROM trial t JOIN search s ON s.id = t.search_id JOIN finals f ON f.id = s.finals_id
       JOIN problem p ON p.id = f.problem_id JOIN solver_version v ON v.id = s.solver_version_id
       JOIN worker w ON w.id = t.worker_id JOIN toolchain c ON c.id = t.toolchain_id
  WHERE t.id = ANY($1::bigint[]) ORDER BY t.id)";

}  // namespace

std::vector<RejectionGroup> rejection_groups(sql::Transaction& tx, const RejectionScope& scope) {
  return tx.run(std::string{scoped_rejections_sql} + rejection_groups_sql, scope.campaign, scope.search)
      .as(&RejectionGroup::fault, &RejectionGroup::solver, &RejectionGroup::trials, &RejectionGroup::first);
}

std::vector<TrialId> rejected_trials(sql::Transaction& tx, const RejectionScope& scope, Fault fault, Slice slice) {
  return tx.values<TrialId>(std::string{scoped_rejections_sql} + rejected_trials_sql, scope.campaign, scope.search,
                            fault, slice.offset, slice.limit);
}

std::vector<TrialDetails> trial_details(sql::Transaction& tx, const std::vector<TrialId>& trials) {
  using T = TrialDetails;
  return tx.run(trial_details_sql, trials)
      .as(&T::id, &T::search, &T::problem, &T::solver, &T::params, &T::config, &T::purpose, &T::fault, &T::time,
          &T::samples_ms, &T::log, &T::worker, &T::compiler, &T::is_void, &T::runs_commands);
}

}  // namespace tunefarm::store::reading
