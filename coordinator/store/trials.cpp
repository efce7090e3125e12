#include "coordinator/store/trials.h"

#include "search/racing.h"

namespace tunefarm::store {
namespace {

constexpr auto add_trials_sql = R"(
  INSERT INTO trial (id, job_id, search_id, config, purpose, status, time_ms, samples_ms, verification, error, repeatable,
                     log, spent_ms, seed, timing_mode, build_key, worker_id, device_id, toolchain_id)
  OVERRIDING SYSTEM VALUE
  SELECT unnest($1::bigint[]), unnest($2::bigint[]), unnest($3::bigint[]), unnest($4::text[]), unnest($5::text[]),
         unnest($6::text[]), unnest($7::float[]), unnest($8::text[])::float[], unnest($9::text[]), unnest($10::float[]),
         unnest($11::boolean[]), unnest($12::text[]), unnest($13::float[]), unnest($14::bigint[]), unnest($15::text[]),
         unnest($16::text[]), unnest($17::bigint[]), unnest($18::bigint[]), unnest($19::bigint[]))";

constexpr auto has_trial_sql = R"(
  SELECT EXISTS (SELECT FROM trial WHERE (search_id, config, job_id) = ($1, $2, $3)))";

constexpr auto observations_sql = R"(
  SELECT id, config, CASE WHEN reused AND status <> 'ok' THEN 'search' ELSE purpose END, worker_id,
         coalesce(device_id, 0), coalesce(samples_ms, '{}')
  FROM search_trial WHERE for_search_id = $1 ORDER BY id)";

constexpr auto costs_sql = R"(
  SELECT count(*), coalesce(sum(spent_ms), 0) FROM search_trial WHERE for_search_id = $1 AND purpose = $2)";

constexpr auto add_compiled_sql = R"(
  INSERT INTO compiled_config (search_id, config, build_key) SELECT * FROM unnest($1::bigint[], $2::text[], $3::text[]))";

constexpr auto equivalents_sql = R"(
  SELECT other.id
  FROM search s JOIN finals f ON f.id = s.finals_id JOIN solver_version v ON v.id = s.solver_version_id
       JOIN finals other_f ON (other_f.problem_id, other_f.target_id) = (f.problem_id, f.target_id)
       JOIN search other ON other.finals_id = other_f.id AND other.id <> s.id
       JOIN solver_version other_v ON other_v.id = other.solver_version_id
  WHERE s.id = $1 AND (other_v.content_hash, other_v.verification_hash) = (v.content_hash, v.verification_hash)
    AND NOT s.baseline AND NOT other.baseline)";

constexpr auto reuse_sql = R"(
  WITH policy AS (
    SELECT s.id, c.run_timeout_ms, c.compile_timeout_ms
    FROM search s JOIN finals f ON f.id = s.finals_id JOIN campaign c ON c.id = f.campaign_id
    WHERE s.id = $1 OR s.id = ANY($2::bigint[])),
  found AS (
    SELECT DISTINCT ON (t.config) t.*
    FROM trial t JOIN policy theirs ON theirs.id = t.search_id JOIN policy ours ON ours.id = $1
    WHERE t.search_id = ANY($2::bigint[]) AND t.config = ANY($4::text[]) AND (t.purpose = 'search' OR t.status <> 'ok')
      AND t.voided_at IS NULL AND t.toolchain_id = $3 AND t.status <> 'over_memory_limit'
      AND (t.timing_mode = $5 OR is_harmful(t.status))
      AND (t.status <> 'timed_out' OR theirs.run_timeout_ms >= ours.run_timeout_ms
           OR coalesce(theirs.run_timeout_ms, ours.run_timeout_ms) IS NULL)
      AND (t.status <> 'compile_timed_out' OR theirs.compile_timeout_ms >= ours.compile_timeout_ms)
    ORDER BY t.config, t.status = 'ok', t.id DESC),
  wanted AS (
    SELECT * FROM found
    UNION SELECT a.* FROM found JOIN search s ON s.id = found.search_id
          JOIN trial a ON (a.search_id, a.config, a.job_id) = (s.id, s.default_config, found.job_id)
    WHERE a.purpose = 'anchor' AND a.status = 'ok' AND a.voided_at IS NULL),
  linked AS (
    INSERT INTO reused_trial (search_id, trial_id) SELECT $1, id FROM wanted ON CONFLICT DO NOTHING RETURNING trial_id),
  charged AS (
    UPDATE search SET reused_ms = reused_ms + ms
    FROM (SELECT sum(spent_ms) AS ms FROM wanted JOIN linked ON trial_id = id) taken WHERE id = $1 AND ms > 0)
  SELECT id, config, CASE status WHEN 'ok' THEN purpose ELSE 'search' END, worker_id, coalesce(device_id, 0),
         coalesce(samples_ms, '{}')
  FROM wanted WHERE id IN (SELECT trial_id FROM linked) ORDER BY id)";

constexpr auto inherited_sql = R"(
  WITH ours AS (
    SELECT s.solver_version_id, c.strategy, c.seed
    FROM search s JOIN finals f ON f.id = s.finals_id JOIN campaign c ON c.id = f.campaign_id WHERE s.id = $1)
  SELECT t.config
  FROM search s JOIN finals f ON f.id = s.finals_id JOIN campaign c ON c.id = f.campaign_id
       JOIN ours USING (solver_version_id, strategy, seed) JOIN search_trial t ON t.for_search_id = s.id
  WHERE t.for_search_id = ANY($2::bigint[]) AND t.purpose = 'search' AND t.toolchain_id = $3 AND t.timing_mode = $4
  GROUP BY t.config ORDER BY min(t.id) LIMIT 2048)";

constexpr auto last_finals_worker_sql = R"(
  SELECT worker_id FROM job WHERE finals_id = $1 AND kind = 'finals' AND state = 'done' ORDER BY id DESC LIMIT 1)";

constexpr auto rejections_sql = R"(
  SELECT count(DISTINCT config) || ' ' || status FROM search_trial WHERE for_search_id = $1 AND status <> 'ok'
  GROUP BY status ORDER BY count(DISTINCT config) DESC, status)";

// Without OFFSET 0 the planner may start from the lineage, which most records share.
constexpr auto current_record_sql = R"(
  SELECT r.config FROM search s JOIN finals f ON f.id = s.finals_id JOIN solver_version v ON v.id = s.solver_version_id,
       LATERAL (SELECT * FROM newest_record WHERE (problem_id, target_id) = (f.problem_id, f.target_id) OFFSET 0) r
  WHERE s.id = $1 AND (r.solver = v.solver OR r.solver = ANY(v.former_ids)) AND r.lineage = v.lineage
  ORDER BY r.id DESC LIMIT 1)";

// These times only nominate, so it does no harm that they are of different devices.
constexpr auto former_leaders_sql = R"(
  WITH earlier AS (
    SELECT t.*, t.timing_mode <> $2 AS is_other_mode, EXISTS (SELECT FROM record WHERE trial_id = t.id) AS is_record
    FROM trial t WHERE t.search_id = ANY($1::bigint[]) AND t.voided_at IS NULL)
  SELECT config FROM earlier GROUP BY config HAVING bool_or(status = 'ok') AND NOT bool_or(is_harmful(status))
    AND bool_or(is_record) = $3
  ORDER BY min(time_ms) FILTER (WHERE NOT is_other_mode), min(time_ms), config LIMIT 256)";

constexpr auto add_record_sql = R"(
  INSERT INTO record (problem_id, target_id, solver, config, time_ms, default_config, default_time_ms, workspace_bytes,
                      origin, verification, trial_id, toolchain_id, search_id, time_margin, speed_up_margin)
  SELECT f.problem_id, f.target_id, v.solver, t.config, t.time_ms, s.default_config, $5, $4, 'measured',
         t.verification, t.id, t.toolchain_id, s.id, $6, $7
  FROM trial t JOIN search s ON s.id = t.search_id JOIN finals f ON f.id = s.finals_id
       JOIN solver_version v ON v.id = s.solver_version_id
  WHERE (t.job_id, t.search_id, t.config) = ($1, $2, $3))";

// Nothing if the trial has another kind of outcome.
template <class Kind, class Field>
sql::Text outcome_field(const message::Trial& trial, const Field& field) {
  const Kind* outcome = std::get_if<Kind>(&trial.outcome);
  return outcome == nullptr ? std::nullopt : sql::to_text(std::invoke(field, *outcome));
}

std::string_view status_of(const message::Trial& trial) {
  const auto* rejection = std::get_if<Rejection>(&trial.outcome);
  return rejection == nullptr ? "ok" : name_of(rejection->fault);
}

std::vector<Observation> read_observations(sql::Rows rows) {
  std::vector<Observation> found;
  for (sql::Row& row : rows) {
    Observation& seen = found.emplace_back();
    std::vector<Millis> samples;
    row.read(seen.trial, seen.config, seen.purpose, seen.worker, seen.device, samples);
    if (!samples.empty()) seen.estimate = estimate(samples);
  }
  return found;
}

}  // namespace

std::vector<Observation> add_trials(sql::Transaction& tx, const Job& job, const Worker& worker,
                                    const CampaignSettings& settings, std::uint64_t seed,
                                    const std::vector<message::Trial>& trials,
                                    const std::function<ToolchainId(SearchId)>& toolchain_of) {
  using message::Trial;
  const auto device_of = [&](const Trial& trial) -> std::optional<DeviceId> {
    for (const Device& device : worker.devices) {
      if (device.info.uid == trial.device) return device.id;
    }
    return std::nullopt;
  };
  const bool is_final = job.kind == message::JobKind::finals;
  const auto purpose_of = [&](const Trial& trial) {
    if (is_final) return Purpose::final;
    return trial.anchor ? Purpose::anchor : Purpose::search;
  };
  const auto time = [&](const Timing& timing) {
    return time_of(timing.samples, is_final ? Racing::confidence : settings.racing);
  };
  const auto log_of = [](const Rejection& rejection) { return sql::without_nul(rejection.log); };
  std::vector<Observation> stored;
  for (const Trial& trial : trials) {
    const TrialId id{tx.fresh_id("trial")};
    const std::optional<DeviceId> device = device_of(trial);
    tx.defer(add_trials_sql, id, job.lease.job, trial.search, trial.config, purpose_of(trial), status_of(trial),
             outcome_field<Timing>(trial, time), outcome_field<Timing>(trial, &Timing::samples),
             outcome_field<Timing>(trial, &Timing::verification), outcome_field<Timing>(trial, &Timing::error),
             outcome_field<Timing>(trial, &Timing::repeatable), outcome_field<Rejection>(trial, log_of), trial.spent,
             static_cast<std::int64_t>(seed), settings.timing_mode, trial.build, worker.id, device,
             toolchain_of(trial.search));
    stored.push_back({id, trial.config, purpose_of(trial), worker.id, device.value_or(DeviceId{})});
    if (const auto* timing = std::get_if<Timing>(&trial.outcome)) stored.back().estimate = estimate(timing->samples);
  }
  return stored;
}

bool has_trial(sql::Transaction& tx, const Job& job, const Candidate& candidate) {
  return job.has_trials && tx.one<bool>(has_trial_sql, candidate.search, candidate.config, job.lease.job);
}

void void_trials(sql::Transaction& tx, const std::vector<TrialId>& trials) {
  if (!trials.empty()) tx.run("UPDATE trial SET voided_at = now() WHERE id = ANY($1::bigint[])", trials);
}

Costs costs_of(sql::Transaction& tx, SearchId search) {
  Costs costs;
  tx.run(costs_sql, search, Purpose::search).at(0).read(costs.trials.count, costs.trials.sum);
  tx.run(costs_sql, search, Purpose::anchor).at(0).read(costs.anchors.count, costs.anchors.sum);
  return costs;
}

std::vector<Observation> observations(sql::Transaction& tx, SearchId search) {
  return read_observations(tx.run(observations_sql, search));
}

void add_compiled(sql::Transaction& tx, const std::vector<message::Compiled>& compiled) {
  using message::Compiled;
  tx.run(add_compiled_sql, sql::column(compiled, &Compiled::search), sql::column(compiled, &Compiled::config),
         sql::column(compiled, &Compiled::build));
}

std::vector<SearchId> equivalent_searches(sql::Transaction& tx, SearchId search) {
  return tx.values<SearchId>(equivalents_sql, search);
}

std::vector<Observation> reuse_trials(sql::Transaction& tx, SearchId search, const std::vector<SearchId>& equivalents,
                                      ToolchainId toolchain, TimingMode timing_mode,
                                      const std::vector<std::string>& configs) {
  if (equivalents.empty()) return {};
  return read_observations(tx.run(reuse_sql, search, equivalents, toolchain, configs, timing_mode));
}

std::vector<std::string> inherited_configs(sql::Transaction& tx, SearchId search,
                                           const std::vector<SearchId>& equivalents, ToolchainId toolchain,
                                           TimingMode timing_mode) {
  if (equivalents.empty()) return {};
  return tx.values<std::string>(inherited_sql, search, equivalents, toolchain, timing_mode);
}

std::optional<WorkerId> last_finals_worker(sql::Transaction& tx, FinalsId finals) {
  return tx.first<WorkerId>(last_finals_worker_sql, finals);
}

std::string summarize_rejections(sql::Transaction& tx, SearchId search) {
  return join(tx.values<std::string>(rejections_sql, search), ", ");
}

std::optional<std::string> current_record_config(sql::Transaction& tx, SearchId search) {
  return tx.first<std::string>(current_record_sql, search);
}

std::vector<std::string> former_leaders(sql::Transaction& tx, const std::vector<SearchId>& equivalents,
                                        TimingMode timing_mode, bool were_records) {
  if (equivalents.empty()) return {};
  return tx.values<std::string>(former_leaders_sql, equivalents, timing_mode, were_records);
}

void add_record(sql::Transaction& tx, JobId job, const Candidate& winner, std::int64_t workspace_bytes,
                const RecordFigures& figures) {
  tx.run(add_record_sql, job, winner.search, winner.config, workspace_bytes, figures.default_time, figures.time_margin,
         figures.speed_up_margin);
}

}  // namespace tunefarm::store
