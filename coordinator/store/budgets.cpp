#include "coordinator/store/budgets.h"

namespace tunefarm::store {
namespace {

constexpr auto add_spent_time_sql = R"(
  UPDATE campaign c SET spent_ms = spent_ms + ms, recent_ms = faded(recent_ms, charged_at) + ms, charged_at = now()
  FROM (SELECT id, sum(ms) AS ms FROM unnest($1::bigint[], $2::float[]) AS each (id, ms) GROUP BY id) spent
  WHERE c.id = spent.id)";

constexpr auto expected_gain_sql = R"(
  UPDATE search s SET expected_gain = gain FROM unnest($1::bigint[], $2::float[]) AS each (id, gain)
  WHERE s.id = each.id)";

constexpr auto finals_status_sql = R"(
  SELECT c.is_limited AND NOT c.compile_only, c.strategy = 'model' AND c.stop_early, listed.weight,
         c.is_limited AND EXISTS (
           SELECT FROM search s JOIN standing_record r ON r.search_id = s.id WHERE s.finals_id = f.id),
         c.is_limited AND EXISTS (
           SELECT FROM job WHERE finals_id = f.id AND kind = 'finals' AND state IN ('queued', 'leased'))
  FROM finals f JOIN campaign c ON c.id = f.campaign_id
       JOIN campaign_problem listed ON (listed.campaign_id, listed.problem_id) = (c.id, f.problem_id)
  WHERE f.id = $1)";

constexpr auto ledger_sql = R"(
  WITH own AS (SELECT * FROM finals WHERE id = $1),
  costs AS (
    SELECT s.id, s.finals_id, f.first_pass_ms, f.last_pass_ms, (s.spent_ms + s.reused_ms) / (s.passed + s.rejected) AS ms,
           s.passed > 0 AND NOT s.confirmed AS has_leader
    FROM own JOIN finals f USING (campaign_id) JOIN search s ON s.finals_id = f.id
    WHERE f.state = 'pending' AND s.passed + s.rejected > 0),
  awaiting AS (
    SELECT finals_id, max(first_pass_ms) AS first_pass_ms, max(last_pass_ms) AS last_pass_ms, sum(ms) AS ms
    FROM costs WHERE has_leader GROUP BY 1),
  jobs AS (
    SELECT CASE WHEN j.kind = 'survey' THEN j.allowed_ms ELSE coalesce(costs.ms, f.first_pass_ms) END
           * (cardinality(j.configs) - CASE WHEN j.has_trials THEN (
             SELECT count(*) FROM trial WHERE search_id = j.search_ids[1] AND job_id = j.id AND purpose = 'search')
             ELSE 0 END) AS ms
    FROM own JOIN finals f USING (campaign_id) JOIN job j ON j.finals_id = f.id
         LEFT JOIN costs ON costs.id = j.search_ids[1]
    WHERE f.state = 'pending' AND j.kind <> 'finals'
      AND (j.state = 'leased' OR (j.state = 'queued' AND NOT j.deferred)))
  SELECT c.budget_ms, c.spent_ms, c.budget_ms - c.extended_at_ms, c.deadline_ms,
         extract(epoch FROM now() - c.submitted_at) * 1000,
         (SELECT coalesce(sum(ms), 0) FROM jobs), own.first_pass_ms, coalesce(awaiting.ms, 0), own.last_pass_ms,
         every.last_passes, every.first_passes, every.ms, awaiting.ms IS NOT NULL,
         EXISTS (SELECT FROM search s JOIN standing_record r ON r.search_id = s.id WHERE s.finals_id = own.id)
  FROM own JOIN campaign c ON c.id = own.campaign_id LEFT JOIN awaiting ON awaiting.finals_id = own.id,
       LATERAL (SELECT coalesce(sum(last_pass_ms), 0) AS last_passes,
                       coalesce(sum(first_pass_ms) FILTER (WHERE last_pass_ms IS NULL), 0) AS first_passes,
                       coalesce(sum(ms) FILTER (WHERE last_pass_ms IS NULL), 0) AS ms
                FROM awaiting WHERE NOT c.compile_only) every)";

constexpr auto finals_cost_sql = R"(
  UPDATE finals SET first_pass_ms = coalesce(first_pass_ms, $2),
                    last_pass_ms = CASE WHEN first_pass_ms IS NOT NULL THEN $2 END
  WHERE id = $1)";

// Stopping a search overwrote its `planned`.
constexpr auto extend_sql = R"(
  WITH c AS (
    UPDATE campaign c SET extended_at_ms = spent_ms
    WHERE id = (SELECT campaign_id FROM finals WHERE id = $1) AND spent_ms > coalesce(extended_at_ms, 0)
      AND NOT EXISTS (SELECT FROM finals WHERE campaign_id = c.id AND state = 'pending')
    RETURNING id, max_configs),
  opened AS (
    UPDATE search s SET state = 'open', stop = NULL, planned = c.max_configs
    FROM c JOIN finals f ON f.campaign_id = c.id
    WHERE s.finals_id = f.id AND s.state = 'done' AND s.stop IN ('budget', 'deadline') RETURNING f.id)
  UPDATE finals SET state = 'pending' WHERE id IN (SELECT id FROM opened))";

constexpr auto past_deadline_sql = R"(
  SELECT FROM finals f JOIN campaign c ON c.id = f.campaign_id
  WHERE f.id = $1 AND extract(epoch FROM now() - c.submitted_at) * 1000 >= c.deadline_ms)";

constexpr auto lost_record_sql = R"(
  SELECT FROM search s JOIN record r ON r.search_id = s.id WHERE s.finals_id = $1 AND r.voided_at IS NOT NULL)";

constexpr auto unpause_overdue_sql = R"(
  UPDATE campaign SET state = 'running'
  WHERE state = 'paused' AND coalesce(id = $1, fingerprint IS NULL) AND extract(epoch FROM now() - submitted_at) * 1000 >= deadline_ms)";

constexpr auto overdue_sql = R"(
  SELECT f.id FROM campaign c JOIN finals f ON f.campaign_id = c.id
  WHERE c.state = 'running' AND coalesce(c.id = $1, c.fingerprint IS NULL) AND f.state = 'pending'
    AND extract(epoch FROM now() - c.submitted_at) * 1000 >= c.deadline_ms
  LIMIT $2)";

}  // namespace

void add_spent_time(sql::Transaction& tx, CampaignId campaign, Millis spent) {
  tx.defer(add_spent_time_sql, campaign, spent);
}

void set_expected_gain(sql::Transaction& tx, SearchId search, double gain) {
  tx.defer(expected_gain_sql, search, gain);
}

void set_value(sql::Transaction& tx, SearchId search, std::optional<double> value) {
  tx.run("UPDATE search SET value = $2 WHERE id = $1", search, value);
}

FinalsStatus finals_status(sql::Transaction& tx, FinalsId finals) {
  using T = FinalsStatus;
  return tx.run(finals_status_sql, finals)
      .as(&T::has_budget, &T::drops_solvers, &T::weight, &T::has_record, &T::finals_are_out)
      .at(0);
}

void note_finals_cost(sql::Transaction& tx, FinalsId finals, Millis spent) { tx.run(finals_cost_sql, finals, spent); }

void allow_time(sql::Transaction& tx, JobId job, Millis allowed) {
  tx.run("UPDATE job SET allowed_ms = $2 WHERE id = $1", job, allowed);
}

std::int64_t rejected_finalists(sql::Transaction& tx, SearchId search) {
  return tx.one<std::int64_t>(
      "SELECT count(*) FROM trial WHERE search_id = $1 AND purpose = 'final' AND status <> 'ok'", search);
}

void extend_searches(sql::Transaction& tx, FinalsId finals) { tx.run(extend_sql, finals); }

Ledger ledger_for(sql::Transaction& tx, FinalsId finals) {
  using T = Ledger;
  return tx.run(ledger_sql, finals)
      .as(&T::budget, &T::spent, &T::surplus, &T::deadline, &T::elapsed, &T::out, &T::first_pass, &T::config_costs,
          &T::last_pass, &T::all_last_passes, &T::all_first_passes, &T::all_config_costs, &T::awaits_finals,
          &T::has_record)
      .at(0);
}

void cancel_deferred_jobs(sql::Transaction& tx, FinalsId finals, SearchId search) {
  tx.run(
      "UPDATE job SET state = 'cancelled' WHERE finals_id = $1 AND search_ids[1] = $2 AND state = 'queued' AND "
      "deferred",
      finals, search);
}

void note_deadline(sql::Transaction& tx, FinalsId finals) {
  tx.run("UPDATE search SET stop = 'deadline' WHERE finals_id = $1 AND state <> 'failed' AND NOT confirmed", finals);
}

bool is_past_deadline(sql::Transaction& tx, FinalsId finals) { return !tx.run(past_deadline_sql, finals).empty(); }

bool has_lost_record(sql::Transaction& tx, FinalsId finals) { return !tx.run(lost_record_sql, finals).empty(); }

std::vector<FinalsId> overdue_finals(sql::Transaction& tx, Only only, int most) {
  tx.run(unpause_overdue_sql, only);
  return tx.values<FinalsId>(overdue_sql, only, most);
}

}  // namespace tunefarm::store
