#include "coordinator/store/priors.h"

namespace tunefarm::store {
namespace {

// Subqueries with limits leave the planner no choice. Given plain joins, it may pair every search with every problem.
// BETWEEN, unlike =, makes it walk search_by_solver. The back ends in $2 are alike enough to learn from each other.
constexpr auto relatives_sql = R"(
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
  GROUP BY config ORDER BY time, config LIMIT 2048)";

}  // namespace

std::vector<Relative> relatives(sql::Transaction& tx, SearchId search) {
  std::vector<Relative> found;
  for (sql::Row& row : tx.run(relatives_sql, search, backends_where(&BackendTraits::compiles_by_name))) {
    Relative& each = found.emplace_back();
    row.read(each.search, each.problem, each.same_target, each.same_source);
  }
  return found;
}

std::vector<Finding> findings(sql::Transaction& tx, SearchId search) {
  std::vector<Finding> found;
  for (sql::Row& row : tx.run(findings_sql, search)) {
    found.push_back({row.next<std::string>(), row.next<std::optional<Millis>>()});
  }
  return found;
}

}  // namespace tunefarm::store
