#include "coordinator/store/priors.h"

namespace tunefarm::store {
namespace {

constexpr auto relatives_sql = R"(
  WITH ours AS (
    SELECT v.*, f.problem_id, f.target_id, replace(t.backend, 'cuda', 'hip') AS kind
    FROM search s JOIN solver_version v ON v.id = s.solver_version_id JOIN finals f ON f.id = s.finals_id
         JOIN target t ON t.id = f.target_id
    WHERE s.id = $1),
  kin AS NOT MATERIALIZED (
    SELECT s.id, f.problem_id, f.target_id = ours.target_id AS same_target, v.content_hash = ours.content_hash AS same_source
    FROM ours JOIN solver_version v ON (v.solver = ours.solver OR v.solver = ANY(ours.former_ids))
                                   AND (v.primitive, v.param_names) = (ours.primitive, ours.param_names)
         JOIN search s ON s.solver_version_id = v.id JOIN finals f ON f.id = s.finals_id
         JOIN target t ON t.id = f.target_id AND replace(t.backend, 'cuda', 'hip') = ours.kind
    WHERE s.id <> $1 AND s.passed >= 4 AND s.best_ms IS NOT NULL
      AND f.campaign_id NOT IN (SELECT id FROM campaign WHERE pruned))
  SELECT chosen.id, p.key, same_target, same_source
  FROM ((SELECT * FROM kin WHERE problem_id = (SELECT problem_id FROM ours) ORDER BY id DESC LIMIT 32)
        UNION (SELECT * FROM kin ORDER BY id DESC LIMIT 512)) chosen JOIN problem p ON p.id = problem_id
  ORDER BY chosen.id DESC)";

constexpr auto findings_sql = R"(
  SELECT config, CASE WHEN bool_and(status = 'ok') THEN min(time_ms) FILTER (WHERE purpose = 'search') END AS time
  FROM search_trial WHERE for_search_id = $1 AND (purpose = 'search' OR status <> 'ok')
  GROUP BY config ORDER BY time, config LIMIT 2048)";

}  // namespace

std::vector<Relative> relatives(sql::Transaction& tx, SearchId search) {
  std::vector<Relative> found;
  for (sql::Row& row : tx.run(relatives_sql, search)) {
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
