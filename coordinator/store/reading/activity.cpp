#include "coordinator/store/reading/activity.h"

namespace tunefarm::store::reading {
namespace {

// The window is five minutes, or the last 20,000 trials if that is shorter.
constexpr auto recent_trials_sql = R"(
  WITH newest AS (SELECT search_id, worker_id, purpose, spent_ms, stored_at FROM trial ORDER BY id DESC LIMIT 20000),
  span AS (
    SELECT greatest(now() - interval '5 minutes', CASE WHEN count(*) = 20000 THEN min(stored_at) END) AS since
    FROM newest),
  recent AS (SELECT newest.* FROM newest, span WHERE stored_at >= since))";

// The first trials to be stored took their time before the window began, so they do not count.
constexpr auto paces_sql = R"(,
  by_search AS (SELECT search_id, stored_at, count(*) AS trials FROM recent WHERE purpose = 'search' GROUP BY 1, 2),
  timed AS (
    SELECT f.campaign_id, b.trials, b.stored_at, min(b.stored_at) OVER (PARTITION BY f.campaign_id) AS first_at
    FROM by_search b JOIN search s ON s.id = b.search_id JOIN finals f ON f.id = s.finals_id
         JOIN campaign c ON c.id = f.campaign_id
    WHERE coalesce(b.stored_at >= c.resumed_at, true))
  SELECT campaign_id, 1000 * extract(epoch FROM now() - first_at)::float / sum(trials) FROM timed
  WHERE stored_at > first_at GROUP BY campaign_id, first_at)";

constexpr auto worker_activity_sql = R"(,
  spent AS (SELECT worker_id, sum(spent_ms) AS ms FROM recent GROUP BY 1),
  barred AS (SELECT worker_id, min(reason) AS reason FROM quarantine WHERE lifted_at IS NULL GROUP BY 1),
  held AS (
    SELECT worker_id, count(*) AS jobs, bool_or(overdue_at < now()) AS is_late,
           (array_agg(finals_id ORDER BY id))[1] AS finals_id
    FROM job WHERE state = 'leased' GROUP BY 1)
  SELECT w.id, w.name, w.host, c.compiler,
         CASE WHEN barred.reason IS NOT NULL THEN 'quarantined' WHEN w.alive_until <= now() THEN 'gone'
              WHEN held.is_late THEN 'straggling' WHEN held.jobs > 0 THEN 'working' ELSE 'idle' END,
         barred.reason, own.target_id, own.devices, coalesce(own.uids, ''), coalesce(held.jobs, 0), held.finals_id, p.key,
         CASE WHEN w.alive_until > now() AND own.devices > 0 THEN least(1, coalesce(spent.ms, 0) / own.devices
           / greatest(1000, 1000 * extract(epoch FROM now() - greatest(span.since, w.joined_at))::float)) END,
         CASE WHEN w.alive_until > now() AND w.leaves_at > now() THEN 1000 * extract(epoch FROM w.leaves_at - now()) END,
         CASE WHEN w.alive_until <= now() THEN 1000 * extract(epoch FROM now() - w.alive_until) END
  FROM span, worker w JOIN toolchain c ON c.id = w.toolchain_id LEFT JOIN spent ON spent.worker_id = w.id
       LEFT JOIN barred ON barred.worker_id = w.id LEFT JOIN held ON held.worker_id = w.id
       LEFT JOIN finals f ON f.id = held.finals_id LEFT JOIN problem p ON p.id = f.problem_id,
       LATERAL (SELECT min(d.target_id) AS target_id, count(*) AS devices, string_agg(d.uid, ' ' ORDER BY d.id) AS uids
                FROM worker_device wd JOIN device d ON d.id = wd.device_id WHERE wd.worker_id = w.id) own
  WHERE w.alive_until > now() - interval '1 hour' OR barred.reason IS NOT NULL ORDER BY w.name, w.id)";

constexpr auto list_campaigns_sql = R"(
  SELECT id FROM campaign ORDER BY state NOT IN ('running', 'paused'), id DESC OFFSET $1 LIMIT $2)";

constexpr auto queue_depth_sql = R"(
  SELECT (SELECT count(*) FROM job WHERE state = 'queued'), (SELECT count(*) FROM job WHERE state = 'leased'),
         (SELECT count(*) FROM job WHERE state = 'set_aside'))";

}  // namespace

void begin_reading(sql::Transaction& tx, std::optional<Millis> statement_timeout) {
  tx.script("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
  if (!statement_timeout) return;
  // One process for each statement leaves the server's other cores to the coordinator.
  tx.run("SELECT set_config('statement_timeout', $1, true), set_config('max_parallel_workers_per_gather', '0', true)",
         *statement_timeout);
}

std::string time_now(sql::Transaction& tx) {
  return tx.one<std::string>("SELECT to_char(now() AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS') || ' UTC'");
}

std::int64_t count_campaigns(sql::Transaction& tx) { return tx.one<std::int64_t>("SELECT count(*) FROM campaign"); }

bool has_campaign(sql::Transaction& tx, CampaignId campaign) {
  return tx.one<bool>("SELECT EXISTS (SELECT FROM campaign WHERE id = $1)", campaign);
}

std::vector<CampaignId> list_campaigns(sql::Transaction& tx, Slice slice) {
  return tx.values<CampaignId>(list_campaigns_sql, slice.offset, slice.limit);
}

std::map<CampaignId, Millis> paces(sql::Transaction& tx) {
  std::map<CampaignId, Millis> found;
  for (sql::Row& row : tx.run(std::string{recent_trials_sql} + paces_sql)) {
    const auto campaign = row.next<CampaignId>();
    row.read(found[campaign]);
  }
  return found;
}

std::vector<WorkerActivity> worker_activity(sql::Transaction& tx) {
  std::vector<WorkerActivity> workers;
  for (sql::Row& row : tx.run(std::string{recent_trials_sql} + worker_activity_sql)) {
    WorkerActivity& w = workers.emplace_back();
    row.read(w.id, w.name, w.host, w.compiler, w.health, w.quarantine, w.target, w.devices, w.device_uids, w.jobs,
             w.finals, w.problem, w.use, w.time_left, w.gone_for);
  }
  std::ranges::stable_sort(workers, {}, &WorkerActivity::health);
  return workers;
}

QueueDepth queue_depth(sql::Transaction& tx) {
  return tx.run(queue_depth_sql).as(&QueueDepth::queued, &QueueDepth::leased, &QueueDepth::set_aside).at(0);
}

}  // namespace tunefarm::store::reading
