#include "coordinator/store/searches.h"

namespace tunefarm::store {
namespace {

constexpr auto add_finals_sql = R"(
  INSERT INTO finals (campaign_id, problem_id, target_id, state, reason, over_workspace, runs_commands)
  VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id)";

constexpr auto add_search_sql = R"(
  INSERT INTO search (finals_id, solver_version_id, state, reason, default_config, planned, space_size, is_space_counted)
  VALUES ($1, $2, $3, $4, $5, $6, $7, $8))";

constexpr auto get_search_sql = R"(
  SELECT f.id, f.campaign_id, f.target_id, p.key, v.bundle_hash, s.default_config, s.planned, s.spent_ms
  FROM search s JOIN finals f ON f.id = s.finals_id JOIN problem p ON p.id = f.problem_id
                JOIN solver_version v ON v.id = s.solver_version_id
  WHERE s.id = $1)";

constexpr auto demands_sql = R"(
  SELECT c.id, t.target_id, c.compile_only, c.priority, CASE WHEN count(*) OVER () > 1 THEN (
           SELECT count(*) FROM job j JOIN finals f ON f.id = j.finals_id
           WHERE j.state = 'leased' AND (f.campaign_id, f.target_id) = (c.id, t.target_id)) ELSE 0 END
  FROM campaign c JOIN campaign_target t ON t.campaign_id = c.id
  WHERE c.state = 'running' AND coalesce(c.id = $1, c.fingerprint IS NULL)
  ORDER BY round(faded(c.recent_ms, c.charged_at)), c.id, t.target_id)";

constexpr auto open_searches_sql = R"(
  SELECT id, value FROM search s
  WHERE state = 'open' AND demand_id = (SELECT demand_id FROM campaign_target WHERE (campaign_id, target_id) = ($1, $2))
    AND value IS DISTINCT FROM 0 AND ($3 OR NOT (SELECT runs_commands FROM finals WHERE id = s.finals_id))
  ORDER BY value DESC NULLS FIRST, id LIMIT $4)";

constexpr auto issued_sql = R"(
  SELECT unnest(j.configs) FROM job j JOIN search s USING (finals_id)
  WHERE s.id = $1 AND j.kind <> 'finals' AND j.search_ids[1] = s.id
  UNION SELECT config FROM search_trial WHERE for_search_id = $1 AND reused AND (purpose = 'search' OR status <> 'ok'))";

constexpr auto add_progress_sql = R"(
  UPDATE search s SET passed = s.passed + a.passed, rejected = s.rejected + a.rejected, spent_ms = s.spent_ms + a.spent_ms,
                      best_ms = coalesce(a.best_ms, s.best_ms), confirmed = s.confirmed AND a.passed = 0
  FROM (SELECT id, sum(passed) AS passed, sum(rejected) AS rejected, sum(spent_ms) AS spent_ms,
               (array_agg(best_ms ORDER BY best_ms IS NULL, position DESC))[1] AS best_ms
        FROM unnest($1::bigint[], $2::integer[], $3::integer[], $4::float[], $5::float[])
             WITH ORDINALITY AS each (id, passed, rejected, spent_ms, best_ms, position) GROUP BY id) a
  WHERE s.id = a.id AND s.id = ANY($1))";

constexpr auto finals_to_advance_sql = R"(
  SELECT f.id FROM finals f JOIN campaign c ON c.id = f.campaign_id
  WHERE f.id = ANY($1::bigint[]) AND (c.is_limited OR (c.strategy = 'model' AND c.stop_early) OR (
    SELECT bool_or(state = 'draining') OR NOT bool_or(state = 'open') FROM search WHERE finals_id = f.id))
  ORDER BY f.id)";

constexpr auto drain_sql = R"(
  UPDATE search SET state = 'draining', planned = $2, stop = $3 WHERE id = $1 AND state = 'open')";

constexpr auto confirm_sql = R"(
  UPDATE search SET confirmed = state = 'done' OR passed = 0, best_ms = coalesce(best_ms, $2) WHERE id = $1)";

constexpr auto searches_of_sql = R"(
  SELECT s.id, s.state, s.passed,
         EXISTS (SELECT FROM job j WHERE j.finals_id = $1 AND j.state IN ('queued', 'leased') AND s.id = ANY(j.search_ids)),
         s.confirmed, s.passed + s.rejected, s.spent_ms + s.reused_ms, s.best_ms, s.expected_gain
  FROM search s WHERE s.finals_id = $1 ORDER BY s.id)";

}  // namespace

FinalsId add_finals(sql::Transaction& tx, const Unplanned& batch, const NewFinals& finals) {
  const bool solved = !finals.searches.empty();
  const auto id = tx.one<FinalsId>(add_finals_sql, batch.campaign, finals.problem, batch.target,
                                   solved ? FinalsState::pending : FinalsState::no_solver,
                                   solved ? sql::Text{} : join(finals.obstacles, "; "), finals.over_workspace,
                                   finals.runs_commands);
  for (const NewSearch& search : finals.searches) {
    tx.run(add_search_sql, id, search.solver, search.state, search.failure, search.default_config, search.planned,
           search.space ? std::optional{search.space->configs} : std::nullopt,
           search.space && search.space->is_counted);
  }
  return id;
}

void end_finals(sql::Transaction& tx, FinalsId finals) {
  tx.run("UPDATE finals SET state = 'done' WHERE id = $1", finals);
}

Search get_search(sql::Transaction& tx, SearchId id) {
  Search search{.id = id};
  tx.run(get_search_sql, id)
      .at(0)
      .read(search.finals, search.campaign, search.target, search.problem, search.bundle, search.default_config,
            search.planned, search.spent);
  return search;
}

std::vector<Demand> demands(sql::Transaction& tx, Only only) {
  return tx.run(demands_sql, only)
      .as(&Demand::campaign, &Demand::target, &Demand::compile_only, &Demand::priority, &Demand::jobs_out);
}

std::vector<OpenSearch> open_searches(sql::Transaction& tx, const Eligibility& eligible, std::size_t most) {
  return tx.run(open_searches_sql, eligible.demand.campaign, eligible.demand.target, eligible.runs_commands, most)
      .as(&OpenSearch::id, &OpenSearch::value);
}

std::vector<std::string> issued_configs(sql::Transaction& tx, SearchId search) {
  return tx.values<std::string>(issued_sql, search);
}

void add_progress(sql::Transaction& tx, SearchId search, const ProgressDelta& delta) {
  tx.defer(add_progress_sql, search, delta.passed, delta.rejected, delta.spent, delta.best);
}

std::vector<FinalsId> finals_to_advance(sql::Transaction& tx, const std::set<FinalsId>& finals) {
  return finals.empty() ? std::vector<FinalsId>{} : tx.values<FinalsId>(finals_to_advance_sql, finals);
}

void drain_search(sql::Transaction& tx, SearchId search, std::size_t issued, Stop stop) {
  tx.run(drain_sql, search, issued, stop);
}

void confirm_search(sql::Transaction& tx, SearchId search, Millis time) { tx.run(confirm_sql, search, time); }

void end_search(sql::Transaction& tx, SearchId search, const std::optional<std::string>& failure) {
  tx.run("UPDATE search SET state = $2, reason = $3 WHERE id = $1", search,
         failure ? SearchState::failed : SearchState::done, failure);
}

std::vector<SearchStatus> searches_of(sql::Transaction& tx, FinalsId finals) {
  std::vector<SearchStatus> searches;
  for (sql::Row& row : tx.run(searches_of_sql, finals)) {
    SearchStatus& search = searches.emplace_back();
    row.read(search.id, search.state, search.passed, search.has_jobs, search.confirmed, search.stats.tried,
             search.stats.spent, search.stats.best, search.stats.expected_gain);
  }
  return searches;
}

}  // namespace tunefarm::store
