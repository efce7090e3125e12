#include "coordinator/store/steering.h"

namespace tunefarm::store {
namespace {

constexpr auto lock_campaign_sql = R"(
  SELECT state, fingerprint IS NOT NULL, compares, pruned,
         coalesce(extract(epoch FROM now() - submitted_at) * 1000 >= deadline_ms, false)
  FROM campaign WHERE id = $1 FOR NO KEY UPDATE)";

constexpr auto steer_sql = R"(
  UPDATE campaign SET state = $2, ended_at = CASE $2 WHEN 'cancelled' THEN coalesce(ended_at, now()) END,
                      retry_after = CASE WHEN $3 THEN 0 ELSE retry_after END,
                      resumed_at = CASE WHEN state <> $2 THEN now() ELSE resumed_at END
  WHERE id = $1)";

// The coordinator locks a job before its campaign, so this must wait for no job. Leased ones go at their next
// heartbeat.
constexpr auto drop_queue_sql = R"(
  UPDATE job SET state = 'cancelled' WHERE id IN (
    SELECT j.id FROM job j JOIN finals f ON f.id = j.finals_id WHERE f.campaign_id = $1 AND j.state = 'queued'
    FOR UPDATE OF j SKIP LOCKED))";

constexpr auto in_flight_sql = R"(
  SELECT count(*) FROM job j JOIN finals f ON f.id = j.finals_id WHERE f.campaign_id = $1 AND j.state = 'leased')";

constexpr auto retrying_sql = R"(
  SELECT id, retry_after FROM campaign
  WHERE state = 'running' AND retry_after IS NOT NULL AND coalesce(id = $1, fingerprint IS NULL)
  ORDER BY id LIMIT 1 FOR NO KEY UPDATE)";

constexpr auto retried_finals_sql = R"(
  SELECT DISTINCT finals_id FROM retriable_search WHERE campaign_id = $1 AND finals_id > $2 ORDER BY 1 LIMIT $3)";

// A survey that did not end well is all that its search has to repeat.
constexpr auto retried_searches_sql = R"(
  SELECT s.id, c.compile_only, min(j.configs[1]) FILTER (WHERE j.kind = 'survey'),
         s.stop IS NOT DISTINCT FROM 'broke_off' OR NOT coalesce(bool_or(j.kind = 'survey' AND j.state = 'done'), false)
  FROM retriable_search r JOIN search s ON s.id = r.search_id JOIN campaign c ON c.id = r.campaign_id
       LEFT JOIN job j ON j.finals_id = s.finals_id AND j.search_ids[1] = s.id
  WHERE r.finals_id = $1 GROUP BY s.id, c.id ORDER BY s.id)";

constexpr auto void_rejections_sql = R"(
  WITH doubted AS (
    SELECT t.id FROM search s JOIN search_trial t ON t.for_search_id = s.id
    WHERE s.id = $1 AND t.status NOT IN ('wrong_output', 'out_of_bounds', 'input_changed')
      AND (($2 AND t.purpose = 'search') OR (s.state = 'failed' AND t.status <> 'ok'))
      AND NOT EXISTS (SELECT FROM recheck WHERE trial_id = t.id))
  UPDATE trial SET voided_at = now() WHERE id IN (SELECT id FROM doubted))";

constexpr auto lost_configs_sql = R"(
  WITH jobs AS (
    SELECT j.state, unnest(j.configs) AS config FROM search s JOIN job j USING (finals_id)
    WHERE s.id = $1 AND j.kind IN ('compile', 'benchmark') AND j.search_ids[1] = s.id)
  SELECT config FROM jobs
  UNION SELECT t.config FROM reused_trial r JOIN trial t ON t.id = r.trial_id
        WHERE r.search_id = $1 AND (t.purpose = 'search' OR t.status <> 'ok')
  EXCEPT SELECT config FROM jobs WHERE state IN ('queued', 'leased')
  EXCEPT SELECT config FROM search_trial WHERE for_search_id = $1 AND (purpose = 'search' OR (reused AND status <> 'ok'))
  EXCEPT SELECT config FROM compiled_config WHERE search_id = $1
  ORDER BY 1)";

constexpr auto reopen_search_sql = R"(
  WITH counts AS (
    SELECT count(*) FILTER (WHERE status = 'ok') + (SELECT count(*) FROM compiled_config WHERE search_id = $1) AS passed,
           count(*) FILTER (WHERE status <> 'ok') AS rejected
    FROM search_trial WHERE for_search_id = $1 AND (purpose = 'search' OR (reused AND status <> 'ok')))
  UPDATE search SET state = CASE WHEN stop IS NULL AND planned IS DISTINCT FROM 0 AND NOT $2 THEN 'open' ELSE 'draining' END,
                    reason = NULL, value = NULL, stop = CASE stop WHEN 'broke_off' THEN 'searched_whole' ELSE stop END,
                    passed = counts.passed, rejected = counts.rejected
  FROM counts WHERE id = $1)";

// Every solver runs in the new finals, so that all are ranked on one device.
constexpr auto reopen_finals_sql = R"(
  WITH searches AS (UPDATE search SET confirmed = false WHERE finals_id = $1),
  jobs AS (
    UPDATE job SET state = 'cancelled'
    WHERE finals_id = $1 AND (state = 'set_aside' OR (kind = 'finals' AND state IN ('queued', 'leased'))))
  UPDATE finals SET state = 'pending' WHERE id = $1)";

RetriedSearch reopen_search(sql::Transaction& tx, sql::Row& row) {
  RetriedSearch retried;
  bool compile_only = false;
  std::optional<std::string> survey;
  bool is_unfinished = false;
  row.read(retried.search, compile_only, survey, is_unfinished);
  const bool is_survey = survey && is_unfinished;
  using message::JobKind;
  retried.kind = is_survey ? JobKind::survey : compile_only ? JobKind::compile : JobKind::benchmark;
  tx.run(void_rejections_sql, retried.search, is_survey);
  retried.configs = is_survey ? std::vector{*survey} : tx.values<std::string>(lost_configs_sql, retried.search);
  tx.run(reopen_search_sql, retried.search, is_survey);
  return retried;
}

}  // namespace

std::optional<CampaignState> state_after(CampaignCommand command, CampaignState state) {
  using enum CampaignState;
  if (state == cancelled) return command == CampaignCommand::cancel ? std::optional{cancelled} : std::nullopt;
  if (command == CampaignCommand::retry) return state == failed ? running : state;
  if (has_ended(state)) return std::nullopt;
  if (command == CampaignCommand::cancel) return cancelled;
  return command == CampaignCommand::pause ? paused : running;
}

CommandResult steer(sql::Transaction& tx, CampaignId campaign, CampaignCommand command) {
  // As a submission does, so that no trial is pruned that the campaign could reuse.
  if (command == CampaignCommand::retry) tx.script("LOCK TABLE campaign_problem IN ROW EXCLUSIVE MODE");
  CommandResult result;
  bool compares = false;
  bool pruned = false;
  bool is_overdue = false;
  tx.run(lock_campaign_sql, campaign).at(0).read(result.state, result.is_local, compares, pruned, is_overdue);
  const std::optional<CampaignState> next = state_after(command, result.state);
  if (!next || (command == CampaignCommand::retry && (compares || pruned || is_overdue))) {
    const std::string why = !next      ? fmt::format("it has ended as {}", name_of(result.state))
                            : compares ? "it is a comparison; run `tunefarm compare` again"
                            : pruned   ? "its trials were pruned; submit it again"
                                       : "its deadline has passed; submit it again, which reuses its trials";
    throw InputError{"cannot {} campaign {}: {}", name_of(command), number_of(campaign), why};
  }
  result.jobs_in_flight = tx.one<std::int64_t>(in_flight_sql, campaign);
  if (command == CampaignCommand::retry) {
    result.searches_retried =
        tx.one<std::int64_t>("SELECT count(*) FROM retriable_search WHERE campaign_id = $1", campaign);
    if (result.searches_retried == 0) return result;
  }
  result.state = *next;
  tx.run(steer_sql, campaign, result.state, command == CampaignCommand::retry);
  if (command == CampaignCommand::cancel) tx.run(drop_queue_sql, campaign);
  return result;
}

std::optional<std::vector<FinalsId>> take_retried_finals(sql::Transaction& tx, Only only, int most) {
  std::vector<sql::Row> rows = tx.run(retrying_sql, only);
  if (rows.empty()) return std::nullopt;
  const auto campaign = rows[0].next<CampaignId>();
  std::vector<FinalsId> finals = tx.values<FinalsId>(retried_finals_sql, campaign, rows[0].next<FinalsId>(), most);
  tx.run("UPDATE campaign SET retry_after = $2 WHERE id = $1", campaign,
         std::ssize(finals) < most ? std::nullopt : std::optional{finals.back()});
  return finals;
}

std::vector<RetriedSearch> reopen_for_retry(sql::Transaction& tx, FinalsId finals) {
  std::vector<RetriedSearch> retried;
  for (sql::Row& row : tx.run(retried_searches_sql, finals)) retried.push_back(reopen_search(tx, row));
  tx.run(reopen_finals_sql, finals);
  return retried;
}

}  // namespace tunefarm::store
