#include "coordinator/store/quarantine.h"

namespace tunefarm::store {
namespace {

// Reads only the latest 128 trials of each search, which bounds the cost.
constexpr auto worker_times_sql = R"(
  SELECT DISTINCT ON (t.worker_id = ours.worker_id, w.host, w.name)
         t.worker_id, t.id, t.time_ms, (SELECT min(sample) FROM unnest(t.samples_ms) sample), w.alive_until > now(),
         min(CASE WHEN t.spent_ms >= t.time_ms THEN t.spent_ms / cardinality(t.samples_ms) END)
           OVER (PARTITION BY t.worker_id)
  FROM trial ours,
       LATERAL (SELECT max(q.lifted_at) AS at FROM quarantine q JOIN worker_device d USING (worker_id)
                WHERE d.device_id = ours.device_id) lifted,
       LATERAL (SELECT ours.* UNION ALL
                SELECT latest.* FROM unnest($2::bigint[] || ours.search_id) AS s (id), LATERAL (
                  SELECT * FROM trial WHERE (search_id, config) = (s.id, ours.config) AND id <> ours.id
                  ORDER BY job_id DESC LIMIT 128) latest) t,
       LATERAL (SELECT * FROM worker WHERE id = t.worker_id LIMIT 1) w
  WHERE ours.id = $1 AND t.status = 'ok' AND t.voided_at IS NULL AND t.stored_at >= coalesce(lifted.at, '-infinity')
    AND (t.toolchain_id, t.timing_mode) = (ours.toolchain_id, ours.timing_mode)
  ORDER BY t.worker_id = ours.worker_id, w.host, w.name, t.id DESC)";

constexpr auto vouch_sql = R"(
  UPDATE worker w SET vouched_trial_id = v.trial
  FROM (SELECT worker, max(trial) AS trial FROM unnest($1::bigint[], $2::bigint[]) AS each (worker, trial) GROUP BY 1) v
  WHERE w.id = v.worker AND w.id = ANY($1) AND w.vouched_trial_id < v.trial)";

constexpr auto contested_sql = R"(
  WITH rejected AS (
    SELECT r.id, r.worker_id FROM trial ours JOIN trial r USING (search_id)
    WHERE ours.id = $1 AND r.status <> 'ok' AND r.voided_at IS NULL AND EXISTS (
      SELECT FROM search_trial a WHERE a.for_search_id = r.search_id AND a.config = r.config AND a.status = 'ok'
                                   AND a.worker_id <> r.worker_id AND a.toolchain_id = r.toolchain_id))
  SELECT coalesce(bool_or(id = $1) AND count(DISTINCT worker_id) = 1, false) FROM rejected)";

constexpr auto quarantine_sql = R"(
  WITH voided AS (
    UPDATE trial SET voided_at = now()
    WHERE worker_id = $1 AND voided_at IS NULL
      AND id > (SELECT least(greatest(vouched_trial_id, $3), $4::bigint - 1) FROM worker WHERE id = $1)
    RETURNING id, search_id, config, purpose, status),
  fallen AS (UPDATE record SET voided_at = now() WHERE trial_id IN (SELECT id FROM voided)),
  noted AS (INSERT INTO quarantine (worker_id, reason, voided_trials) SELECT $1, $2, count(*) FROM voided),
  lost AS (
    SELECT search_id, config, status, purpose = 'search' AS counted FROM voided
    UNION ALL
    SELECT r.search_id, v.config, v.status, v.purpose = 'search' OR v.status <> 'ok'
    FROM voided v JOIN reused_trial r ON r.trial_id = v.id),
  uncounted AS (
    UPDATE search s SET passed = s.passed - l.passed, rejected = s.rejected - l.rejected,
                        spent_ms = s.spent_ms * (1 - (l.passed + l.rejected)::float / (s.passed + s.rejected))
    FROM (SELECT search_id, count(*) FILTER (WHERE status = 'ok') AS passed,
                 count(*) FILTER (WHERE status <> 'ok') AS rejected
          FROM lost WHERE counted GROUP BY search_id) l
    WHERE s.id = l.search_id)
  SELECT s.finals_id, s.id, CASE WHEN counted THEN config END FROM lost JOIN search s ON s.id = lost.search_id
  ORDER BY s.id, config)";

constexpr auto reopen_sql = R"(
  WITH searches AS (
    UPDATE search SET confirmed = false, best_ms = CASE WHEN id <> $2 THEN best_ms END,
      reason = CASE WHEN id <> $2 THEN reason END, state = CASE
        WHEN id <> $2 OR state IN ('open', 'draining') THEN state WHEN $3 THEN 'draining' ELSE 'done' END
    WHERE finals_id = $1),
  jobs AS (UPDATE job SET state = 'cancelled' WHERE finals_id = $1 AND kind = 'finals' AND state IN ('queued', 'leased')),
  reopened AS (UPDATE finals SET state = 'pending' WHERE id = $1 RETURNING campaign_id)
  UPDATE campaign SET state = 'running', ended_at = NULL
  WHERE id = (SELECT campaign_id FROM reopened) AND state IN ('done', 'failed'))";

// Only GPUs bar other workers, since all workers of a host share its CPU and its replayed device.
constexpr auto barred_sql = R"(
  SELECT w.id FROM quarantine q JOIN worker w ON w.id = q.worker_id OR w.id IN (
    SELECT same.worker_id FROM worker_device its JOIN worker_device same USING (device_id)
           JOIN device d ON d.id = device_id JOIN target t ON t.id = d.target_id
    WHERE its.worker_id = q.worker_id AND t.backend = ANY($1))
  WHERE q.lifted_at IS NULL AND w.alive_until > now())";

constexpr auto quarantines_sql = R"(
  SELECT w.id, w.name, w.host, iso_8601(q.started_at), q.voided_trials, q.reason
  FROM quarantine q JOIN worker w ON w.id = q.worker_id WHERE q.lifted_at IS NULL ORDER BY q.id)";

constexpr auto lift_sql = R"(
  UPDATE quarantine q SET lifted_at = now() FROM worker w
  WHERE w.id = q.worker_id AND q.lifted_at IS NULL AND $1 IN (w.id::text, w.name) RETURNING q.id)";

constexpr auto was_lifted_sql = R"(
  SELECT EXISTS (SELECT FROM quarantine WHERE worker_id = $1
                   AND lifted_at > (SELECT min(stored_at) FROM trial WHERE worker_id = $1 AND search_id = $2)))";

}  // namespace

std::vector<WorkerTime> worker_times(sql::Transaction& tx, TrialId trial, const std::vector<SearchId>& equivalents) {
  using T = WorkerTime;
  return tx.run(worker_times_sql, trial, equivalents)
      .as(&T::worker, &T::trial, &T::time, &T::fastest_sample, &T::is_connected, &T::wall_clock_bound);
}

void vouch_for(sql::Transaction& tx, const std::vector<WorkerTime>& agreeing) {
  for (const WorkerTime& each : agreeing) tx.defer(vouch_sql, each.worker, each.trial);
}

bool is_contested(sql::Transaction& tx, TrialId rejection) { return tx.one<bool>(contested_sql, rejection); }

std::vector<VoidedWork> quarantine(sql::Transaction& tx, const QuarantineCause& cause) {
  std::vector<VoidedWork> voided;
  for (sql::Row& row : tx.run(quarantine_sql, cause.worker, cause.reason, cause.last_good, cause.bad_trial)) {
    VoidedWork each{row.next<FinalsId>(), row.next<SearchId>()};
    if (voided.empty() || voided.back().search != each.search) voided.push_back(std::move(each));
    if (auto config = row.next<std::optional<std::string>>()) voided.back().configs.push_back(std::move(*config));
  }
  return voided;
}

void reopen(sql::Transaction& tx, const VoidedWork& voided) {
  tx.run(reopen_sql, voided.finals, voided.search, !voided.configs.empty());
}

std::vector<WorkerId> barred_workers(sql::Transaction& tx) {
  return tx.values<WorkerId>(barred_sql, backends_where(&BackendTraits::fills_device));
}

std::vector<Quarantine> quarantines(sql::Transaction& tx) {
  using T = Quarantine;
  return tx.run(quarantines_sql).as(&T::worker, &T::name, &T::host, &T::since, &T::voided, &T::reason);
}

bool was_quarantine_lifted(sql::Transaction& tx, WorkerId worker, SearchId search) {
  return tx.one<bool>(was_lifted_sql, worker, search);
}

std::int64_t lift_quarantine(sql::Transaction& tx, const std::string& worker) {
  return std::ssize(tx.run(lift_sql, worker));
}

}  // namespace tunefarm::store
