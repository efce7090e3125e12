#include "coordinator/store/progress.h"

#include "common/domain/miopen.h"
#include "coordinator/store/catalog.h"
#include "coordinator/store/schema.h"

namespace tunefarm::store {
namespace {

constexpr auto progress_sql = R"(
  WITH by_stop AS (
    SELECT campaign_id, stop, count(*) AS searches, count(*) FILTER (WHERE s.state = 'done') AS done,
           count(*) FILTER (WHERE s.state = 'failed') AS failed, sum(passed) AS passed, sum(rejected) AS rejected,
           count(size) AS sized, sum(size) AS planned
    FROM search s JOIN finals ON finals.id = s.finals_id,
         LATERAL (SELECT CASE WHEN s.state IN ('done', 'failed') THEN passed + rejected ELSE planned END) sized (size)
    WHERE campaign_id = ANY($1::bigint[]) GROUP BY 1, 2),
  s AS (
    SELECT campaign_id, sum(searches) AS searches, sum(done) AS done, sum(failed) AS failed, sum(passed) AS passed,
           sum(rejected) AS rejected, sum(searches) = sum(sized) AS all_sized, sum(planned) AS planned,
           string_agg(searches || ' ' || stop, ', ' ORDER BY stop) FILTER (WHERE stop NOT IN ('complete', 'searched_whole')) AS early_stops
    FROM by_stop GROUP BY 1)
  SELECT c.id, c.name, c.state, c.compile_only, array_to_string(c.waiting_for, ' '), listed.problems,
         f.no_solver, f.pending, coalesce(s.searches, 0), coalesce(s.done, 0),
         coalesce(s.failed, 0), coalesce(s.passed, 0), coalesce(s.rejected, 0),
         CASE WHEN s.all_sized IS NOT false AND c.waiting_for = '{}' AND NOT EXISTS (
           SELECT FROM campaign_target WHERE campaign_id = c.id AND planned_problems < listed.problems)
           THEN least(coalesce(s.planned, 0), 1e18)::bigint END,
         coalesce(s.early_stops, ''), c.spent_ms,
         c.is_limited OR c.max_time_ms IS NOT NULL
           OR (c.strategy = 'model' AND c.stop_early AND NOT c.compile_only AND coalesce(c.max_configs > 24, true)),
         c.fingerprint IS NOT NULL, c.pruned, c.budget_ms, c.deadline_ms,
         extract(epoch FROM coalesce(c.ended_at, now()) - c.submitted_at) * 1000, iso_8601(c.submitted_at),
         iso_8601(c.ended_at)
  FROM campaign c LEFT JOIN s ON s.campaign_id = c.id,
       LATERAL (SELECT coalesce(max(position), 0) AS problems FROM campaign_problem WHERE campaign_id = c.id) listed,
       LATERAL (SELECT count(*) FILTER (WHERE state = 'no_solver') AS no_solver,
                       count(*) FILTER (WHERE state = 'pending') AS pending
                FROM finals WHERE campaign_id = c.id AND state IN ('no_solver', 'pending')) f
  WHERE c.id = ANY($1) ORDER BY c.id)";

// The store does not know what a worker compiles for, so any that has no device counts for a compile-only campaign.
constexpr auto unserved_sql = R"(
  SELECT t.target_id, longest.needs_ms, live.workers, coalesce(work.only_commands AND NOT live.runs_commands, false),
         coalesce(live.measures_only, false) AND NOT EXISTS (
           SELECT FROM worker w WHERE alive_until > now() AND NOT EXISTS (SELECT FROM worker_device WHERE worker_id = w.id))
         AND NOT EXISTS (SELECT FROM job j JOIN finals f ON f.id = j.finals_id
                         WHERE j.state = 'leased' AND (f.campaign_id, f.target_id) = (c.id, t.target_id))
  FROM campaign c JOIN campaign_target t ON t.campaign_id = c.id,
       LATERAL (SELECT max(j.needs_ms) AS needs_ms FROM job j JOIN finals f ON f.id = j.finals_id
                WHERE j.state = 'queued' AND j.needs_ms IS NOT NULL
                  AND (f.campaign_id, f.target_id) = (c.id, t.target_id)) longest,
       LATERAL (SELECT bool_and(runs_commands) AS only_commands FROM finals f
                WHERE (f.campaign_id, f.target_id, f.state) = (c.id, t.target_id, 'pending')) work,
       LATERAL (
         SELECT count(*) AS workers, bool_or(w.runs_commands) AS runs_commands, bool_and(w.measures_only) AS measures_only
         FROM worker w LEFT JOIN worker_device wd ON wd.worker_id = w.id LEFT JOIN device d ON d.id = wd.device_id
         WHERE w.alive_until > now() AND CASE WHEN c.compile_only THEN d.id IS NULL ELSE d.target_id = t.target_id END
           AND coalesce(w.leaves_at >= now() + longest.needs_ms * interval '1 ms', true)
           AND w.id NOT IN (SELECT worker_id FROM quarantine WHERE lifted_at IS NULL)) live
  WHERE c.id = $1 AND c.state = 'running'
    AND (work.only_commands IS NOT NULL
         OR EXISTS (SELECT FROM campaign_problem p WHERE p.campaign_id = c.id AND p.position = t.planned_problems + 1))
  ORDER BY t.target_id)";

constexpr auto set_aside_jobs_sql = R"(
  SELECT j.id, p.key, f.target_id,
         CASE WHEN $2 = ANY(j.configs) THEN 'the search of ' || v.solver WHEN j.kind IN ('finals', 'survey') THEN j.kind
              ELSE 'config ' || array_to_string(j.configs, ' ') || ' of ' || v.solver END, j.failures, j.reason
  FROM job j JOIN finals f ON f.id = j.finals_id JOIN campaign c ON c.id = f.campaign_id
       JOIN problem p ON p.id = f.problem_id JOIN search s ON s.id = j.search_ids[1]
       JOIN solver_version v ON v.id = s.solver_version_id
  WHERE j.state = 'set_aside' AND c.id = $1 AND coalesce(f.id <= c.retry_after, true) ORDER BY j.id)";

constexpr auto recent_sql = R"(
  SELECT id FROM campaign WHERE state IN ('running', 'paused')
  UNION (SELECT id FROM campaign WHERE NOT compares ORDER BY id DESC LIMIT 10) ORDER BY id)";

constexpr auto latest_best_sql = R"(
  WITH last AS (
    SELECT t.id, t.search_id, s.solver_version_id, f.problem_id FROM trial t JOIN search s ON s.id = t.search_id
         JOIN finals f ON f.id = s.finals_id
    WHERE f.campaign_id = $1 AND t.status = 'ok' AND t.purpose = 'search' ORDER BY t.id DESC LIMIT 1),
  good AS (
    SELECT id, config, time_ms FROM search_trial
    WHERE for_search_id = (SELECT search_id FROM last) AND status = 'ok' AND purpose = 'search')
  SELECT p.key, v.param_names, good.config, good.time_ms, (SELECT min(time_ms) FROM good WHERE id > $2), last.id
  FROM last JOIN problem p ON p.id = last.problem_id JOIN solver_version v ON v.id = last.solver_version_id, good
  ORDER BY good.time_ms LIMIT 1)";

constexpr auto rejected_finalists_sql = R"(
  SELECT count(DISTINCT (t.search_id, t.config)) FROM finals f JOIN search s ON s.finals_id = f.id JOIN trial t ON t.search_id = s.id
  WHERE f.campaign_id = $1 AND t.purpose = 'final' AND t.status <> 'ok' AND t.voided_at IS NULL
    AND EXISTS (SELECT FROM search_trial WHERE for_search_id = s.id AND config = t.config AND status = 'ok'))";

constexpr auto campaign_failures_sql = R"(
  SELECT p.key, f.target_id, v.solver,
         CASE s.stop WHEN 'broke_off' THEN 'it broke off, so no new config was found' ELSE coalesce(s.reason, f.reason) END,
         (SELECT log FROM search_trial WHERE for_search_id = s.id AND status <> 'ok' ORDER BY id LIMIT 1)
  FROM finals f JOIN problem p ON p.id = f.problem_id LEFT JOIN search s ON s.finals_id = f.id
       LEFT JOIN solver_version v ON v.id = s.solver_version_id
  WHERE f.campaign_id = $1 AND (f.state = 'no_solver' OR s.state = 'failed' OR s.stop = 'broke_off')
  ORDER BY $2::bigint IS NOT NULL AND s.id IS NULL, f.id, s.id LIMIT $2)";

constexpr auto workers_sql = R"(
  WITH held AS MATERIALIZED (SELECT worker_id, count(*) AS jobs FROM job WHERE state = 'leased' GROUP BY 1)
  SELECT w.name, w.host, t.compiler, min(d.target_id), count(d.id), coalesce(min(held.jobs), 0), w.faults
  FROM worker w JOIN toolchain t ON t.id = w.toolchain_id LEFT JOIN held ON held.worker_id = w.id
       LEFT JOIN worker_device wd ON wd.worker_id = w.id LEFT JOIN device d ON d.id = wd.device_id
  WHERE w.alive_until > now() GROUP BY w.id, t.id ORDER BY w.id)";

void add_needs(sql::Transaction& tx, Progress& p) {
  p.has_coordinator = has_coordinator(tx, p.is_local);
  for (sql::Row& row : tx.run(unserved_sql, p.id)) {
    const std::string target = "for " + get_target(tx, row.next<TargetId>()).describe();
    const auto needed = row.next<std::optional<Millis>>();
    if (row.next<std::int64_t>() == 0) {
      p.unserved.push_back(needed ? fmt::format("{} with {} left", target, format_duration(*needed)) : target);
    } else if (row.next<bool>()) {
      p.unserved.push_back(target + " with --allow-commands");
    } else if (row.next<bool>()) {
      p.unserved.push_back(target + " that compiles");
    }
  }
}

std::string why_failed(sql::Transaction& tx, const Progress& p) {
  constexpr std::size_t longest = 300;
  const std::vector<CampaignFailure> first = campaign_failures(tx, p.id, 1);
  if (!first.empty() && first[0].solver) {
    return fmt::format(p.searches_failed > 1 ? fmt::runtime("{0} searches failed, such as that of {1} for {2}: {3}")
                                             : fmt::runtime("the search of {1} for {2} failed: {3}"),
                       p.searches_failed, *first[0].solver, first[0].problem, shorten(trim(first[0].reason), longest));
  }
  if (const std::vector<SetAsideJob> jobs = set_aside_jobs(tx, p.id); !jobs.empty())
    return fmt::format("{} for {} was set aside: {}", jobs[0].work, jobs[0].problem,
                       shorten(trim(jobs[0].reason), longest));
  if (!first.empty() && p.searches == 0)
    return fmt::format("no solver can run {}: {}", first[0].problem, shorten(trim(first[0].reason), longest));
  if (p.age >= p.deadline.value_or(Millis::max()) && !p.waiting_for.empty())
    return "no worker came before its deadline";
  return "the command that made it was interrupted";
}

}  // namespace

double Progress::share_done() const {
  if (state == CampaignState::done) return 1;
  double share = planned > 0 ? static_cast<double>(passed + rejected) / static_cast<double>(*planned)
                             : static_cast<double>(searches_done + searches_failed) /
                                   static_cast<double>(std::max<std::int64_t>(searches, 1));
  if (budget) share = std::max(share, spent / *budget);
  if (deadline) share = std::max(share, age / *deadline);
  return std::min(share, 1.0);
}

std::optional<Progress::TimeLeft> Progress::time_left(std::optional<Millis> pace) const {
  if (state != CampaignState::running) return std::nullopt;
  const auto tried = static_cast<double>(passed + rejected);
  std::vector<TimeLeft> ends;
  if (pace && planned) ends.push_back({*pace * (static_cast<double>(*planned) - tried), false});
  if (pace && budget && spent > Millis{0}) ends.push_back({*pace * tried * (*budget / spent - 1), true});
  if (deadline) ends.push_back({*deadline - age, true});
  if (ends.empty()) return std::nullopt;
  const TimeLeft first = std::ranges::min(ends, {}, &TimeLeft::time);
  return TimeLeft{std::max(first.time, Millis{0}), first.includes_finals};
}

std::string Progress::awaited() const {
  if (state != CampaignState::running) return {};
  if (!has_coordinator && is_local) return "the command that started it to be given again";
  std::vector<std::string> kinds = unserved;
  if (!waiting_for.empty() && waiting_for != "*") kinds.push_back("for " + waiting_for);
  std::vector<std::string> awaited;
  if (!has_coordinator) awaited.emplace_back("a coordinator");
  if (!kinds.empty() || !waiting_for.empty()) {
    awaited.push_back(fmt::format("a {}worker{}{}", compile_only ? "--compile-only " : "", kinds.empty() ? "" : " ",
                                  join(kinds, ", and one ")));
  }
  return join(awaited, " and ");
}

std::vector<Progress> progress_of_each(sql::Transaction& tx, const std::vector<CampaignId>& campaigns) {
  std::vector<Progress> all;
  for (sql::Row& row : tx.run(progress_sql, campaigns)) {
    Progress& p = all.emplace_back();
    row.read(p.id, p.name, p.state, p.compile_only, p.waiting_for, p.problems, p.problems_without_solver,
             p.finals_pending, p.searches, p.searches_done, p.searches_failed, p.passed, p.rejected, p.planned,
             p.early_stops, p.spent, p.may_stop_early, p.is_local, p.is_pruned, p.budget, p.deadline, p.age,
             p.submitted_at, p.ended_at);
    if (p.state == CampaignState::running) add_needs(tx, p);
    if (p.state == CampaignState::failed) p.failure = why_failed(tx, p);
  }
  return all;
}

Progress get_progress(sql::Transaction& tx, CampaignId campaign) { return progress_of_each(tx, {campaign}).at(0); }

std::vector<CampaignId> recent_campaigns(sql::Transaction& tx) { return tx.values<CampaignId>(recent_sql); }

std::vector<CampaignId> campaigns_since(sql::Transaction& tx, double moment) {
  return tx.values<CampaignId>(
      "SELECT id FROM campaign WHERE coalesce(extract(epoch FROM ended_at) >= $1::float, true) ORDER BY id", moment);
}

std::int64_t count_rejected_finalists(sql::Transaction& tx, CampaignId campaign) {
  return tx.one<std::int64_t>(rejected_finalists_sql, campaign);
}

std::optional<LatestBest> latest_best(sql::Transaction& tx, CampaignId campaign, TrialId after) {
  std::vector<sql::Row> rows = tx.run(latest_best_sql, campaign, after);
  if (rows.empty()) return std::nullopt;
  LatestBest latest;
  rows[0].read(latest.problem, latest.params, latest.config, latest.best, latest.recent_best, latest.last_trial);
  return latest;
}

std::vector<CampaignFailure> campaign_failures(sql::Transaction& tx, CampaignId campaign,
                                               std::optional<std::int64_t> most) {
  using T = CampaignFailure;
  return tx.run(campaign_failures_sql, campaign, most)
      .as(&T::problem, &T::target, &T::solver, &T::reason, &T::first_log);
}

std::vector<SetAsideJob> set_aside_jobs(sql::Transaction& tx, CampaignId campaign) {
  // There is seldom one, and the full query is slow to plan.
  if (!tx.one<bool>("SELECT EXISTS (SELECT FROM job WHERE state = 'set_aside')")) return {};
  using T = SetAsideJob;
  return tx.run(set_aside_jobs_sql, campaign, library_search)
      .as(&T::job, &T::problem, &T::target, &T::work, &T::failures, &T::reason);
}

std::vector<LiveWorker> live_workers(sql::Transaction& tx) {
  using T = LiveWorker;
  return tx.run(workers_sql).as(&T::name, &T::host, &T::compiler, &T::target, &T::devices, &T::jobs, &T::faults);
}

}  // namespace tunefarm::store
