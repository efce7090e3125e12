#include "coordinator/store/miopen.h"

namespace tunefarm::store {
namespace {

constexpr auto put_choice_sql = R"(
  INSERT INTO campaign_miopen (campaign_id, solvers, algorithms, skip_algorithms, dynamic_only)
  VALUES ($1, $2, $3, $4, $5))";

constexpr auto find_choice_sql = R"(
  SELECT dynamic_only, solvers, algorithms, skip_algorithms FROM campaign_miopen WHERE campaign_id = $1)";

constexpr auto end_survey_sql = R"(
  WITH survey AS (DELETE FROM search WHERE id = $2)
  UPDATE finals SET state = $3, reason = $4, over_workspace = $5 WHERE id = $1)";

constexpr auto add_surveyed_sql = R"(
  WITH chosen AS (INSERT INTO campaign_solver (campaign_id, solver_version_id) VALUES ($1, $3) ON CONFLICT DO NOTHING),
  added AS (
    INSERT INTO search (finals_id, solver_version_id, default_config, best_ms, state, stop, planned, space_size,
                        is_space_counted)
    VALUES ($2, $3, $4, $5, $6, $7, $8, nullif(cardinality($9::text[]), 0), true) RETURNING id)
  INSERT INTO listed_space (search_id, configs) SELECT id, $9 FROM added WHERE cardinality($9::text[]) > 0)";

// Draining searches keep a share, since their time is not counted yet. A search that is behind gets less.
// MIOpen looks at the clock only between configs, and what it finds must still be checked and confirmed.
constexpr double searching_share_of_deadline = 0.7;

constexpr auto budget_share_sql = R"(
  WITH c AS (
    SELECT c.* FROM search s JOIN finals f ON f.id = s.finals_id JOIN campaign c ON c.id = f.campaign_id
    WHERE s.id = $1 AND c.is_limited),
  stakes AS (
    SELECT s.id, s.state,
           greatest(listed.weight * power(min(s.best_ms) OVER (PARTITION BY f.id), 2) / s.best_ms, 1e-9) AS stake
    FROM c JOIN finals f ON f.campaign_id = c.id AND f.state = 'pending' JOIN search s ON s.finals_id = f.id
         JOIN campaign_problem listed ON (listed.campaign_id, listed.problem_id) = (c.id, f.problem_id))
  SELECT (SELECT least(budget_ms - spent_ms, $2 * deadline_ms - extract(epoch FROM now() - submitted_at) * 1000) FROM c)
         * sum(stake) FILTER (WHERE id = $1) / sum(stake)
  FROM stakes WHERE state IN ('open', 'draining'))";

constexpr auto earlier_findings_sql = R"(
  WITH earlier AS (
    SELECT s.id, s.finals_id
    FROM search ours JOIN finals our_f ON our_f.id = ours.finals_id JOIN campaign our_c ON our_c.id = our_f.campaign_id,
         search s JOIN finals f ON f.id = s.finals_id JOIN campaign c ON c.id = f.campaign_id
         JOIN job j ON j.finals_id = f.id AND j.search_ids[1] = s.id JOIN worker w ON w.id = j.worker_id
    WHERE ours.id = $1 AND s.id = ANY($2::bigint[]) AND $4 = ANY(j.configs) AND j.state = 'done' AND w.toolchain_id = $3
      AND s.default_config = ours.default_config AND NOT c.is_limited
      AND (c.max_configs IS NULL OR c.max_configs >= our_c.max_configs)
      AND (c.max_time_ms >= our_c.max_time_ms OR coalesce(c.max_time_ms, our_c.max_time_ms) IS NULL)
      AND NOT EXISTS (SELECT FROM trial t WHERE t.search_id = s.id AND (t.status <> 'ok' OR t.voided_at IS NOT NULL))
    ORDER BY j.id DESC LIMIT 1)
  SELECT DISTINCT unnest(j.configs) FROM earlier s JOIN job j USING (finals_id)
  WHERE j.kind = 'benchmark' AND j.search_ids[1] = s.id ORDER BY 1)";

constexpr auto known_spaces_sql = R"(
  WITH surveyed AS (
    SELECT DISTINCT ON (f.problem_id) f.id, f.problem_id
    FROM finals f JOIN campaign c ON c.id = f.campaign_id JOIN job j ON j.finals_id = f.id
         JOIN campaign_miopen m ON m.campaign_id = c.id
    WHERE j.kind = 'survey' AND j.state = 'done' AND NOT (c.find_only OR c.pruned OR m.dynamic_only)
      AND c.max_workspace IS NULL AND cardinality(m.solvers || m.algorithms || m.skip_algorithms) = 0
    ORDER BY f.problem_id, f.id DESC)
  SELECT p.key, v.solver, v.algorithm,
         coalesce(cardinality(l.configs), CASE WHEN s.stop IN ('complete', 'behind') THEN 0 END)
  FROM surveyed f JOIN problem p ON p.id = f.problem_id JOIN search s ON s.finals_id = f.id
       JOIN solver_version v ON v.id = s.solver_version_id LEFT JOIN listed_space l ON l.search_id = s.id)";

constexpr auto past_miopen_records_sql = R"(
  SELECT r.target_id, p.key, r.solver, nullif(r.config, ''), r.time_ms, c.compiler,
         r.voided_at IS NOT NULL OR r.id IN (SELECT record_id FROM broken_record)
  FROM record r JOIN target t ON t.id = r.target_id JOIN problem p ON p.id = r.problem_id
       JOIN toolchain c ON c.id = r.toolchain_id
  WHERE t.backend = ANY($1) ORDER BY r.id)";

}  // namespace

void put_miopen_choice(sql::Transaction& tx, CampaignId campaign, const MiopenChoice& choice) {
  tx.run(put_choice_sql, campaign, choice.solvers, choice.algorithms, choice.skip_algorithms, choice.dynamic_only);
}

std::optional<MiopenChoice> find_miopen_choice(sql::Transaction& tx, CampaignId campaign) {
  std::vector<sql::Row> rows = tx.run(find_choice_sql, campaign);
  if (rows.empty()) return std::nullopt;
  MiopenChoice choice;
  rows[0].read(choice.dynamic_only, choice.solvers, choice.algorithms, choice.skip_algorithms);
  return choice;
}

void end_survey(sql::Transaction& tx, const Search& survey, const SurveyOutcome& outcome) {
  const bool solved = !outcome.searches.empty();
  tx.run(end_survey_sql, survey.finals, survey.id, solved ? FinalsState::pending : FinalsState::no_solver,
         solved ? sql::Text{} : join(outcome.obstacles, "; "), outcome.over_workspace);
  for (const SurveyedSearch& search : outcome.searches) {
    tx.run(add_surveyed_sql, survey.campaign, survey.finals, search.solver, search.default_config, search.default_time,
           search.stop ? SearchState::done : SearchState::open, search.stop, search.planned, search.configs);
  }
}

std::optional<Millis> budget_share(sql::Transaction& tx, SearchId search) {
  return tx.first<Millis>(budget_share_sql, search, searching_share_of_deadline);
}

std::vector<std::string> listed_configs(sql::Transaction& tx, SearchId search) {
  return tx.values<std::string>("SELECT unnest(configs) FROM listed_space WHERE search_id = $1", search);
}

std::vector<KnownSpace> known_spaces(sql::Transaction& tx) {
  return tx.run(known_spaces_sql)
      .as(&KnownSpace::problem, &KnownSpace::solver, &KnownSpace::algorithm, &KnownSpace::configs);
}

std::vector<std::string> earlier_findings(sql::Transaction& tx, SearchId search,
                                          const std::vector<SearchId>& equivalents, ToolchainId toolchain) {
  return tx.values<std::string>(earlier_findings_sql, search, equivalents, toolchain, library_search);
}

void mark_broken_off(sql::Transaction& tx, SearchId search) {
  tx.run("UPDATE search SET stop = $2 WHERE id = $1", search, Stop::broke_off);
}

std::map<TargetId, std::vector<miopen::PastRecord>> get_past_miopen_records(sql::Transaction& tx) {
  std::map<TargetId, std::vector<miopen::PastRecord>> records;
  for (sql::Row& row : tx.run(past_miopen_records_sql, backends_where(&BackendTraits::is_library))) {
    miopen::PastRecord& past = records[row.next<TargetId>()].emplace_back();
    miopen::Entry& entry = past.measurement.entry;
    Millis time{};
    row.read(entry.problem, entry.solver, entry.config, time, past.measurement.version, past.withdrawn);
    entry.found = miopen::Entry::Found{miopen::to_six_digits(time)};
    entry.origin = Origin::measured;
  }
  return records;
}

}  // namespace tunefarm::store
