#include "coordinator/store/rescheduling.h"

namespace tunefarm::store {
namespace {

constexpr auto add_part_sql = R"(
  INSERT INTO job (finals_id, kind, search_ids, configs, deferred, failures, failed_by, lease_ends_at)
  SELECT finals_id, kind, $2, $3, deferred, failures, failed_by, lease_ends_at FROM job WHERE id = $1)";

constexpr auto too_long_sql = R"(
  SELECT EXISTS (
    SELECT FROM job j JOIN finals f ON f.id = j.finals_id
    WHERE j.state = 'queued' AND j.needs_ms > $3 AND (f.campaign_id, f.target_id) = ($1, $2)))";

constexpr auto time_left_sql = R"(
  UPDATE worker w SET leaves_at = now() + ms * interval '1 ms' FROM unnest($1::bigint[], $2::float[]) AS each (id, ms)
  WHERE w.id = each.id AND w.id = ANY($1) AND leaves_at IS NULL)";

constexpr auto straggler_sql = R"(
  SELECT j.id FROM job j JOIN finals f ON f.id = j.finals_id JOIN search s ON s.id = j.search_ids[1]
  WHERE j.state = 'leased' AND j.overdue_at < now() AND j.worker_id <> $4 AND s.state = 'draining'
    AND (f.campaign_id, f.target_id) = ($1, $2) AND (NOT f.runs_commands OR $3)
  ORDER BY j.overdue_at LIMIT 1 FOR UPDATE OF j SKIP LOCKED)";

constexpr auto pair_sql = R"(
  UPDATE job SET twin_id = CASE id WHEN $1 THEN $2 ELSE $1 END, overdue_at = NULL WHERE id IN ($1::bigint, $2::bigint))";

constexpr auto set_aside_counts_sql = R"(
  SELECT (SELECT count(*) FROM job WHERE state = 'set_aside' AND finals_id = s.finals_id AND search_ids[1] = s.id), s.passed
  FROM job j JOIN search s ON s.id = j.search_ids[1] WHERE j.id = $1)";

}  // namespace

void divide_job(sql::Transaction& tx, JobId job, const std::vector<std::vector<Candidate>>& parts) {
  cancel_job(tx, job);
  for (const std::vector<Candidate>& part : parts) {
    tx.run(add_part_sql, job, sql::column(part, &Candidate::search), sql::column(part, &Candidate::config));
  }
}

void require_time(sql::Transaction& tx, JobId job, Millis needed) {
  tx.run("UPDATE job SET needs_ms = $2 WHERE id = $1", job, needed);
}

bool has_job_too_long(sql::Transaction& tx, const Eligibility& eligible) {
  return eligible.time_left &&
         tx.one<bool>(too_long_sql, eligible.demand.campaign, eligible.demand.target, eligible.time_left);
}

void note_time_left(sql::Transaction& tx, WorkerId worker, Millis time_left) {
  tx.defer(time_left_sql, worker, time_left);
}

std::optional<JobId> next_straggler(sql::Transaction& tx, const Eligibility& eligible, WorkerId worker) {
  return tx.first<JobId>(straggler_sql, eligible.demand.campaign, eligible.demand.target, eligible.runs_commands,
                         worker);
}

void pair_jobs(sql::Transaction& tx, JobId straggler, JobId copy) { tx.run(pair_sql, straggler, copy); }

SetAsideCounts set_aside(sql::Transaction& tx, JobId job, const std::string& reason) {
  tx.run("UPDATE job SET state = 'set_aside', reason = $2 WHERE id = $1", job, sql::without_nul(reason));
  return tx.run(set_aside_counts_sql, job).as(&SetAsideCounts::set_aside, &SetAsideCounts::passed).at(0);
}

}  // namespace tunefarm::store
