#include "coordinator/store/trials.h"

namespace tunefarm::store {
namespace {

constexpr auto add_trials_sql = R"(
  INSERT INTO trial (job_id, seed, timing_mode, worker_id, toolchain_id, search_id, config, purpose, status, time_ms,
                     samples_ms, verification, error, repeatable, log, build_key, device_id, spent_ms)
  SELECT $1, $2, $3, $4, $5, search_id, config, purpose, status, time_ms, samples::double precision[], verification,
         error, repeatable, log, build_key, device_id, spent_ms
  FROM unnest($6::bigint[], $7::text[], $8::text[], $9::text[], $10::double precision[], $11::text[], $12::text[],
              $13::double precision[], $14::boolean[], $15::text[], $16::text[], $17::bigint[],
              $18::double precision[])
       AS t (search_id, config, purpose, status, time_ms, samples, verification, error, repeatable, log, build_key,
             device_id, spent_ms)
  ON CONFLICT DO NOTHING
  RETURNING search_id, coalesce(verification <> 'none', false),
            id, config, purpose, worker_id, coalesce(device_id, 0), array_to_string(samples_ms, ' '))";

constexpr auto observations_sql = R"(
  SELECT id, config, CASE WHEN reused AND status <> 'ok' THEN 'search' ELSE purpose END, worker_id,
         coalesce(device_id, 0), array_to_string(samples_ms, ' ')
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
    SELECT s.id, c.timing_mode, c.run_timeout_ms, c.compile_timeout_ms
    FROM search s JOIN finals f ON f.id = s.finals_id JOIN campaign c ON c.id = f.campaign_id
    WHERE s.id = $1 OR s.id = ANY($2::bigint[])),
  found AS (
    SELECT DISTINCT ON (t.config) t.*
    FROM trial t JOIN policy theirs ON theirs.id = t.search_id JOIN policy ours ON ours.id = $1
    WHERE t.search_id = ANY($2::bigint[]) AND t.config = ANY($4::text[]) AND (t.purpose = 'search' OR t.status <> 'ok')
      AND t.voided_at IS NULL AND t.toolchain_id = $3 AND t.timing_mode = ours.timing_mode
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
    INSERT INTO reused_trial (search_id, trial_id) SELECT $1, id FROM wanted ON CONFLICT DO NOTHING RETURNING trial_id)
  SELECT id, config, CASE status WHEN 'ok' THEN purpose ELSE 'search' END, worker_id, coalesce(device_id, 0),
         array_to_string(samples_ms, ' ')
  FROM wanted WHERE id IN (SELECT trial_id FROM linked) ORDER BY id)";

constexpr auto last_judge_sql = R"(
  SELECT worker_id FROM job WHERE finals_id = $1 AND kind = 'finals' AND state = 'done' ORDER BY id DESC LIMIT 1)";

constexpr auto rejections_sql = R"(
  SELECT count(DISTINCT config) || ' ' || status FROM search_trial WHERE for_search_id = $1 AND status <> 'ok'
  GROUP BY status ORDER BY count(DISTINCT config) DESC, status)";

constexpr auto current_record_sql = R"(
  SELECT r.config FROM search s JOIN finals f ON f.id = s.finals_id JOIN solver_version v ON v.id = s.solver_version_id
       JOIN newest_record r ON (r.problem_id, r.target_id) = (f.problem_id, f.target_id)
                    AND (r.solver = v.solver OR r.solver = ANY(v.former_ids))
  WHERE s.id = $1 ORDER BY r.id DESC LIMIT 1)";

constexpr auto add_record_sql = R"(
  INSERT INTO record (problem_id, target_id, solver, config, time_ms, default_config, default_time_ms, workspace_bytes,
                      origin, verification, trial_id, search_id)
  SELECT f.problem_id, f.target_id, v.solver, t.config, t.time_ms, s.default_config, d.time_ms, $4, 'measured',
         t.verification, t.id, s.id
  FROM trial t JOIN search s ON s.id = t.search_id JOIN finals f ON f.id = s.finals_id
       JOIN solver_version v ON v.id = s.solver_version_id
       LEFT JOIN trial d ON (d.search_id, d.config, d.job_id) = (s.id, s.default_config, t.job_id)
  WHERE (t.job_id, t.search_id, t.config) = ($1, $2, $3))";

// One field of each trial that has this kind of outcome, and NULL for the others.
template <class Kind, class Field>
std::string outcome_column(const std::vector<message::Trial>& trials, const Field& field) {
  return sql::column(trials, [&](const message::Trial& trial) {
    const Kind* outcome = std::get_if<Kind>(&trial.outcome);
    return outcome == nullptr ? std::nullopt : sql::to_text(std::invoke(field, *outcome));
  });
}

std::string_view status_of(const message::Trial& trial) {
  const auto* rejection = std::get_if<Rejection>(&trial.outcome);
  return rejection == nullptr ? "ok" : name_of(rejection->fault);
}

std::string storable_log(const Rejection& rejection) {
  std::string log = rejection.log;
  std::ranges::replace(log, '\0', ' ');
  return log;
}

Observation read_observation(sql::Row& row) {
  Observation seen;
  row.read(seen.trial, seen.config, seen.purpose, seen.worker, seen.device);
  if (const std::vector<Millis> samples = read_samples(row); !samples.empty()) seen.estimate = estimate(samples);
  return seen;
}

std::vector<Observation> read_observations(std::vector<sql::Row> rows) {
  std::vector<Observation> found;
  std::ranges::transform(rows, std::back_inserter(found), read_observation);
  return found;
}

}  // namespace

std::vector<Stored> add_trials(sql::Transaction& tx, const Job& job, const Worker& worker,
                               const CampaignSettings& settings, std::uint64_t seed,
                               const std::vector<message::Trial>& trials) {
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
  std::vector<Stored> stored;
  for (sql::Row& row :
       tx.run(add_trials_sql, job.lease.job, static_cast<std::int64_t>(seed), settings.timing_mode, worker.id,
              worker.toolchain_id, sql::column(trials, &Trial::search), sql::column(trials, &Trial::config),
              sql::column(trials, purpose_of), sql::column(trials, status_of), outcome_column<Timing>(trials, time),
              outcome_column<Timing>(trials, &Timing::samples), outcome_column<Timing>(trials, &Timing::verification),
              outcome_column<Timing>(trials, &Timing::error), outcome_column<Timing>(trials, &Timing::repeatable),
              outcome_column<Rejection>(trials, storable_log), sql::column(trials, &Trial::build),
              sql::column(trials, device_of), sql::column(trials, &Trial::spent))) {
    Stored& each = stored.emplace_back();
    row.read(each.search, each.is_verified);
    each.observation = read_observation(row);
  }
  return stored;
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

std::vector<Millis> read_samples(sql::Row& row) {
  std::vector<Millis> samples;
  if (const auto text = row.next<std::optional<std::string>>()) {
    for (const std::string_view sample : split(*text, ' ')) samples.emplace_back(parse_number<double>(sample).value());
  }
  return samples;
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
                                      ToolchainId toolchain, const std::vector<std::string>& configs) {
  if (equivalents.empty()) return {};
  return read_observations(tx.run(reuse_sql, search, equivalents, toolchain, configs));
}

std::optional<WorkerId> last_judge(sql::Transaction& tx, FinalsId finals) {
  return tx.first<WorkerId>(last_judge_sql, finals);
}

std::string summarize_rejections(sql::Transaction& tx, SearchId search) {
  return join(tx.values<std::string>(rejections_sql, search), ", ");
}

std::optional<std::string> current_record_config(sql::Transaction& tx, SearchId search) {
  return tx.first<std::string>(current_record_sql, search);
}

void add_record(sql::Transaction& tx, JobId job, const Candidate& winner, std::int64_t workspace_bytes) {
  tx.run(add_record_sql, job, winner.search, winner.config, workspace_bytes);
}

}  // namespace tunefarm::store
