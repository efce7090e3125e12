#include "coordinator/store/jobs.h"

#include <utility>

#include "search/scheduling.h"

namespace tunefarm::store {
namespace {

constexpr auto queue_sql = R"(
  INSERT INTO job (finals_id, kind, search_ids, configs, deferred) VALUES ($1, $2, $3, $4, $5) RETURNING id)";

constexpr auto add_leased_sql = R"(
  INSERT INTO job (id, finals_id, kind, search_ids, configs, deferred, state, attempt, worker_id, leased_at, lease_ends_at,
                   overdue_at) OVERRIDING SYSTEM VALUE
  SELECT id, finals_id, kind, search_ids::bigint[], configs::text[], false, 'leased', 1, worker_id, now(),
         now() + term_ms * interval '1 ms', now() + patience_ms * interval '1 ms'
  FROM unnest($1::bigint[], $2::bigint[], $3::text[], $4::text[], $5::text[], $6::bigint[], $7::float[], $8::float[])
       AS j (id, finals_id, kind, search_ids, configs, worker_id, term_ms, patience_ms))";

constexpr auto find_sql = R"(
  SELECT id, attempt, finals_id, kind, deferred, state, worker_id, failures, failed_by, twin_id, outlasted_ms,
         has_trials, search_ids, configs,
         CASE WHEN has_trials THEN ARRAY(
           SELECT EXISTS (SELECT FROM trial t WHERE (t.search_id, t.config, t.job_id) = (c.search_id, c.config, j.id))
           FROM unnest(search_ids, configs) WITH ORDINALITY AS c (search_id, config, position) ORDER BY position) END,
         CASE WHEN twin_id IS NOT NULL THEN ARRAY(
           SELECT EXISTS (SELECT FROM trial t WHERE (t.search_id, t.config, t.job_id) = (c.search_id, c.config, j.twin_id))
           FROM unnest(search_ids, configs) WITH ORDINALITY AS c (search_id, config, position) ORDER BY position) END
  FROM job j WHERE id = ANY($1::bigint[]) FOR NO KEY UPDATE)";

constexpr auto note_report_sql = R"(
  UPDATE job j SET has_trials = j.has_trials OR r.has_trials, state = CASE WHEN r.is_done THEN 'done' ELSE j.state END
  FROM unnest($1::bigint[], $2::boolean[], $3::boolean[]) AS r (id, has_trials, is_done)
  WHERE j.id = r.id AND j.id = ANY($1))";

constexpr auto has_queued_sql = R"(
  SELECT EXISTS (
    SELECT FROM job j JOIN finals f ON f.id = j.finals_id
    WHERE j.state = 'queued' AND (f.campaign_id, f.target_id) = ($1, $2)
      AND NOT (j.deferred AND EXISTS (SELECT FROM search s WHERE s.id = j.search_ids[1] AND s.state = 'open'))))";

constexpr auto next_queued_sql = R"(
  SELECT j.id FROM job j JOIN finals f ON f.id = j.finals_id
  WHERE j.state = 'queued' AND (f.campaign_id, f.target_id) = ($1, $2) AND j.kind = ANY($3::text[])
    AND (NOT f.runs_commands OR $4) AND coalesce(j.needs_ms <= $7, true)
    AND (j.failures < $8 OR NOT EXISTS (SELECT FROM job WHERE state = 'leased' AND worker_id = $5 AND failures >= $8))
    AND ($5 <> ALL(j.failed_by) OR $6::bigint[] <@ j.failed_by OR j.lease_ends_at < now() - interval '10 minutes')
    AND (j.shunned_worker_id IS DISTINCT FROM $5 OR cardinality($6) < 2 OR j.queued_at < now() - interval '30 s')
    AND NOT (j.deferred AND EXISTS (SELECT FROM search s WHERE s.id = j.search_ids[1] AND s.state = 'open'))
  ORDER BY j.kind <> 'finals', j.deferred, j.id LIMIT 1 FOR UPDATE OF j SKIP LOCKED)";

constexpr auto backlog_sql = R"(
  SELECT count(*) FROM job j JOIN finals f ON f.id = j.finals_id
  WHERE j.state = 'queued' AND j.kind = 'benchmark' AND NOT j.deferred AND (f.campaign_id, f.target_id) = ($1, $2))";

constexpr auto lease_sql = R"(
  UPDATE job SET state = 'leased', attempt = attempt + 1, worker_id = $2, lease_ends_at = now() + $3 * interval '1 ms',
                 kind = $4, leased_at = now(), overdue_at = now() + $5 * interval '1 ms'
  WHERE id = $1 RETURNING attempt)";

constexpr auto requeue_sql = R"(
  UPDATE job SET state = 'queued', lease_ends_at = now(), failures = failures + ($2 IN ('lapsed', 'worker_fault'))::integer,
                 failed_by = CASE WHEN $2 IN ('worker_fault', 'sick_worker') THEN failed_by || worker_id ELSE failed_by END,
                 outlasted_ms = greatest(outlasted_ms, CASE $2 WHEN 'handed_back' THEN
                                                         1000 * extract(epoch FROM now() - leased_at)::float END)
  WHERE id = $1)";

constexpr auto cancel_sql = R"(
  UPDATE job SET state = 'cancelled' WHERE finals_id = $1 AND state IN ('queued', 'leased') AND $2 = ANY(search_ids))";

constexpr auto renew_sql = R"(
  WITH renewed AS (
    UPDATE job j SET lease_ends_at = now() + $4 * interval '1 ms', state = (
      SELECT CASE c.state WHEN 'paused' THEN 'queued' WHEN 'cancelled' THEN 'cancelled' ELSE 'leased' END
      FROM finals f JOIN campaign c ON c.id = f.campaign_id WHERE f.id = j.finals_id)
    WHERE state = 'leased' AND worker_id = $1 AND (id, attempt) IN (SELECT * FROM unnest($2::bigint[], $3::bigint[]))
    RETURNING id, attempt, state)
  SELECT id, attempt FROM renewed WHERE state = 'leased')";

constexpr auto expire_sql = R"(
  UPDATE job j SET lease_ends_at = now() FROM finals f
  WHERE j.state = 'leased' AND f.id = j.finals_id AND f.campaign_id = $1 RETURNING j.id)";

// Every tick asks this. With a join, the planner may start from all the finals that there ever were.
constexpr auto lapsed_sql = R"(
  SELECT j.id, w.name FROM job j JOIN worker w ON w.id = j.worker_id
  WHERE j.state = 'leased' AND j.lease_ends_at < now()
    AND ($1::bigint IS NULL OR $1 = (SELECT campaign_id FROM finals WHERE id = j.finals_id)))";

constexpr auto hand_back_campaign_sql = R"(
  WITH handed AS (
    UPDATE job j SET state = 'queued' FROM finals f
    WHERE j.state = 'leased' AND f.id = j.finals_id AND f.campaign_id = $1 RETURNING j.worker_id)
  UPDATE worker SET alive_until = least(alive_until, now()) WHERE id IN (SELECT worker_id FROM handed))";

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

JobId queue_job(sql::Transaction& tx, FinalsId finals, message::JobKind kind, const std::vector<Candidate>& candidates,
                bool deferred) {
  return tx.one<JobId>(queue_sql, finals, kind, sql::column(candidates, &Candidate::search),
                       sql::column(candidates, &Candidate::config), deferred);
}

void queue_in_batches(sql::Transaction& tx, FinalsId finals, SearchId search, message::JobKind kind,
                      const std::vector<std::string>& configs) {
  std::vector<Candidate> batch;
  for (const std::string& config : configs) {
    batch.push_back({search, config});
    if (batch.size() == usual_job_size || &config == &configs.back())
      queue_job(tx, finals, kind, std::exchange(batch, {}));
  }
}

void avoid_worker(sql::Transaction& tx, JobId job, WorkerId worker) {
  tx.run("UPDATE job SET shunned_worker_id = $2 WHERE id = $1", job, worker);
}

message::Lease add_leased_job(sql::Transaction& tx, const Job& job, const LeaseTerms& terms) {
  const JobId id{tx.fresh_id("job")};
  tx.defer(add_leased_sql, id, job.finals, job.kind, sql::column(job.candidates, &Candidate::search),
           sql::column(job.candidates, &Candidate::config), terms.worker, terms.term, terms.overdue_after);
  return {id, Attempt{1}};
}

std::vector<Job> find_jobs(sql::Transaction& tx, const std::vector<JobId>& ids) {
  std::vector<Job> jobs;
  for (sql::Row& row : tx.run(find_sql, ids)) {
    Job& job = jobs.emplace_back();
    std::vector<SearchId> searches;
    std::vector<std::string> configs;
    std::optional<std::vector<bool>> tried;
    std::optional<std::vector<bool>> tried_by_twin;
    row.read(job.lease.job, job.lease.attempt, job.finals, job.kind, job.deferred, job.state, job.worker, job.failures,
             job.failed_by, job.twin, job.longest_attempt, job.has_trials, searches, configs, tried, tried_by_twin);
    for (std::size_t i = 0; i < configs.size(); ++i) {
      const Candidate& candidate = job.candidates.emplace_back(Candidate{searches.at(i), std::move(configs[i])});
      if (tried && tried->at(i)) continue;
      job.untried.push_back(candidate);
      if (!tried_by_twin || !tried_by_twin->at(i)) job.wanted.push_back(candidate);
    }
  }
  return jobs;
}

std::optional<Job> find_job(sql::Transaction& tx, JobId id) {
  std::vector<Job> found = find_jobs(tx, {id});
  return found.empty() ? std::nullopt : std::optional{std::move(found.front())};
}

bool has_queued_job(sql::Transaction& tx, const Demand& demand) {
  return tx.one<bool>(has_queued_sql, demand.campaign, demand.target);
}

std::optional<JobId> next_queued_job(sql::Transaction& tx, const Eligibility& eligible,
                                     const std::vector<message::JobKind>& kinds, WorkerId worker,
                                     const std::vector<WorkerId>& peers) {
  return tx.first<JobId>(next_queued_sql, eligible.demand.campaign, eligible.demand.target, kinds,
                         eligible.runs_commands, worker, peers, eligible.time_left, suspect_failures);
}

std::size_t benchmark_backlog(sql::Transaction& tx, const Demand& demand) {
  return tx.one<std::size_t>(backlog_sql, demand.campaign, demand.target);
}

message::Lease lease_job(sql::Transaction& tx, const Job& job, const LeaseTerms& terms) {
  return {job.lease.job,
          tx.one<Attempt>(lease_sql, job.lease.job, terms.worker, terms.term, job.kind, terms.overdue_after)};
}

void note_report(sql::Transaction& tx, const message::Report& report) {
  tx.defer(note_report_sql, report.lease.job, !report.trials.empty(), report.end == message::JobEnd::done);
}

void requeue_job(sql::Transaction& tx, JobId job, RequeueReason cause) { tx.run(requeue_sql, job, cause); }

void cancel_job(sql::Transaction& tx, JobId job) {
  tx.run("UPDATE job SET state = 'cancelled' WHERE id = $1 AND state IN ('queued', 'leased')", job);
}

void cancel_jobs(sql::Transaction& tx, FinalsId finals, SearchId search) { tx.run(cancel_sql, finals, search); }

std::vector<message::Lease> renew_leases(sql::Transaction& tx, WorkerId worker,
                                         const std::vector<message::Lease>& leases, Millis term) {
  if (leases.empty()) return {};
  return tx
      .run(renew_sql, worker, sql::column(leases, &message::Lease::job), sql::column(leases, &message::Lease::attempt),
           term)
      .as(&message::Lease::job, &message::Lease::attempt);
}

void renew_all_leases(sql::Transaction& tx, Millis term) {
  tx.run("UPDATE job SET lease_ends_at = now() + $1 * interval '1 ms' WHERE state = 'leased'", term);
}

bool expire_leases(sql::Transaction& tx, CampaignId campaign) { return !tx.run(expire_sql, campaign).empty(); }

std::vector<LapsedLease> lapsed_leases(sql::Transaction& tx, Only only) {
  return tx.run(lapsed_sql, only).as(&LapsedLease::job, &LapsedLease::worker_name);
}

void hand_back_job(sql::Transaction& tx, JobId job) {
  tx.run("UPDATE job SET state = 'queued' WHERE state = 'leased' AND id = $1", job);
}

void hand_back_jobs(sql::Transaction& tx, WorkerId worker) {
  tx.run("UPDATE job SET state = 'queued' WHERE state = 'leased' AND worker_id = $1", worker);
}

void hand_back_jobs(sql::Transaction& tx, CampaignId campaign) { tx.run(hand_back_campaign_sql, campaign); }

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
