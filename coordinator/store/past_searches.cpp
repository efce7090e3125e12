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
         coalesce(array_to_string(samples_ms, ' '), '')
  FROM search_trial WHERE for_search_id = $1 AND purpose = 'search' ORDER BY id)";

constexpr auto search_costs_sql = R"(
  SELECT p.key, f.target_id, s.spent_ms / own.configs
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

}  // namespace

std::vector<ListedSearch> list_searches(sql::Transaction& tx, CampaignId campaign,
                                        const std::vector<std::string>& tags) {
  std::vector<ListedSearch> searches;
  for (sql::Row& row : tx.run(list_searches_sql, campaign, tags)) {
    ListedSearch& search = searches.emplace_back();
    row.read(search.id, search.problem, search.target, search.bundle);
  }
  return searches;
}

std::vector<TriedConfig> tried_configs(sql::Transaction& tx, SearchId search) {
  std::vector<TriedConfig> configs;
  for (sql::Row& row : tx.run(tried_configs_sql, search)) {
    TriedConfig& each = configs.emplace_back();
    std::string samples;
    row.read(each.config, each.fault, each.time, each.stored_at, samples);
    for (const std::string_view sample : words(samples))
      each.samples.emplace_back(parse_number<double>(sample).value());
  }
  return configs;
}

std::vector<SearchCost> search_costs(sql::Transaction& tx, const Solver& solver, bool compile_only) {
  std::vector<SearchCost> costs;
  for (sql::Row& row : tx.run(search_costs_sql, solver.id, solver.former_ids, solver.primitive.name, compile_only)) {
    SearchCost& cost = costs.emplace_back();
    row.read(cost.problem, cost.target, cost.for_each_config);
  }
  return costs;
}

std::vector<TargetId> live_targets(sql::Transaction& tx) { return tx.values<TargetId>(live_targets_sql); }

}  // namespace tunefarm::store
