#include "coordinator/store/reading/outcomes.h"

namespace tunefarm::store::reading {
namespace {

constexpr auto problem_outcome_sql = R"(
  SELECT c.id, c.name, c.state IN ('running', 'paused') AND f.state = 'pending', p.key, f.target_id, listed.weight,
         CASE WHEN f.state = 'no_solver' THEN f.reason END, array_to_string(f.over_workspace, ', ')
  FROM finals f JOIN campaign c ON c.id = f.campaign_id JOIN problem p ON p.id = f.problem_id
       JOIN campaign_problem listed ON (listed.campaign_id, listed.problem_id) = (c.id, p.id)
  WHERE f.id = $1)";

constexpr auto search_outcomes_sql = R"(
  SELECT v.param_names, s.id, v.solver, s.state, s.stop, s.reason, s.default_config,
         s.passed, s.rejected, s.spent_ms, s.best_ms, s.space_size, s.is_space_counted,
         r.trial_id, r.config, r.time_ms, r.default_time_ms, r.speed_up_margin, r.workspace_bytes, r.verification
  FROM search s JOIN solver_version v ON v.id = s.solver_version_id LEFT JOIN standing_record r ON r.search_id = s.id
  WHERE s.finals_id = $1 ORDER BY r.time_ms, s.best_ms, v.solver)";

constexpr auto param_names_sql = R"(
  SELECT s.id, v.param_names FROM search s JOIN solver_version v ON v.id = s.solver_version_id
  WHERE s.id = ANY($1::bigint[]))";

constexpr auto tried_configs_sql = R"(
  SELECT id, config, time_ms FROM search_trial
  WHERE for_search_id = $1 AND (purpose = 'search' OR (reused AND status <> 'ok')) ORDER BY id LIMIT $2)";

}  // namespace

std::optional<ProblemOutcome> find_outcome(sql::Transaction& tx, FinalsId finals) {
  std::vector<sql::Row> rows = tx.run(problem_outcome_sql, finals);
  if (rows.empty()) return std::nullopt;
  ProblemOutcome p{.finals = finals};
  rows[0].read(p.campaign, p.campaign_name, p.is_live, p.problem, p.target, p.weight, p.why_no_solver,
               p.over_workspace);
  for (sql::Row& row : tx.run(search_outcomes_sql, finals)) {
    SearchOutcome& s = p.searches.emplace_back();
    row.read(s.params, s.id, s.solver, s.state, s.stop, s.failure, s.default_config, s.passed, s.rejected, s.spent,
             s.best_so_far);
    const auto size = row.next<std::optional<double>>();
    if (const bool is_counted = row.next<bool>(); size) s.space = {*size, is_counted};
    if (const auto trial = row.next<std::optional<TrialId>>()) {
      SearchOutcome::Confirmed record{.trial = *trial};
      row.read(record.config, record.time, record.default_time, record.speed_up_margin, record.workspace_bytes,
               record.verification);
      s.record = std::move(record);
    }
  }
  return p;
}

std::optional<FinalsId> finals_of(sql::Transaction& tx, SearchId search) {
  return tx.first<FinalsId>("SELECT finals_id FROM search WHERE id = $1", search);
}

std::vector<std::string> solvers_of(sql::Transaction& tx, std::string_view algorithm) {
  return tx.values<std::string>("SELECT DISTINCT solver FROM solver_version WHERE algorithm = $1", algorithm);
}

std::map<SearchId, std::vector<std::string>> param_names(sql::Transaction& tx, const std::vector<SearchId>& searches) {
  std::map<SearchId, std::vector<std::string>> found;
  for (sql::Row& row : tx.run(param_names_sql, searches)) {
    const auto search = row.next<SearchId>();
    row.read(found[search]);
  }
  return found;
}

std::vector<TriedConfig> tried_configs(sql::Transaction& tx, SearchId search, std::int64_t most) {
  return tx.run(tried_configs_sql, search, most).as(&TriedConfig::trial, &TriedConfig::config, &TriedConfig::time);
}

}  // namespace tunefarm::store::reading
