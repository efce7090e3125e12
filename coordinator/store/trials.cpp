#include "coordinator/store/trials.h"

#include "common/statistics.h"

namespace tunefarm::store {
namespace {

constexpr auto add_trials_sql = R"(
  INSERT INTO trial (job_id, purpose, timing_mode, worker_id, toolchain_id, search_id, config, status, time_ms,
                     samples_ms, verification, error, log, build_key, device_id, repeatable, seed)
  SELECT $1, $2, $3, $4, $5, search_id, config, status, time_ms, samples::double precision[], verification, error, log,
         build_key, device_id, repeatable, $17
  FROM unnest($6::bigint[], $7::text[], $8::text[], $9::double precision[], $10::text[], $11::text[],
              $12::double precision[], $13::text[], $14::text[], $15::bigint[], $16::boolean[])
       AS t (search_id, config, status, time_ms, samples, verification, error, log, build_key, device_id, repeatable))";

constexpr auto add_compiled_sql = R"(
  INSERT INTO compiled_config (search_id, config, build_key) SELECT * FROM unnest($1::bigint[], $2::text[], $3::text[]))";

constexpr auto equivalents_sql = R"(
  SELECT other.id
  FROM search s JOIN finals f ON f.id = s.finals_id JOIN solver_version v ON v.id = s.solver_version_id
       JOIN finals other_f ON (other_f.problem_id, other_f.target_id) = (f.problem_id, f.target_id)
       JOIN search other ON other.finals_id = other_f.id AND other.id <> s.id
       JOIN solver_version other_v ON other_v.id = other.solver_version_id
  WHERE s.id = $1 AND (other_v.content_hash, other_v.verification_hash) = (v.content_hash, v.verification_hash))";

constexpr auto reuse_sql = R"(
  WITH policy AS (
    SELECT s.id, c.timing_mode, c.run_timeout_ms, c.compile_timeout_ms
    FROM search s JOIN finals f ON f.id = s.finals_id JOIN campaign c ON c.id = f.campaign_id
    WHERE s.id = $1 OR s.id = ANY($2::bigint[])),
  found AS (
    SELECT DISTINCT ON (t.config) t.id, t.config, t.status
    FROM trial t JOIN policy theirs ON theirs.id = t.search_id JOIN policy ours ON ours.id = $1
    WHERE t.search_id = ANY($2::bigint[]) AND t.config = ANY($4::text[]) AND t.purpose = 'search'
      AND t.voided_at IS NULL AND t.toolchain_id = $3 AND t.timing_mode = ours.timing_mode
      AND (t.status <> 'timed_out' OR theirs.run_timeout_ms IS NOT DISTINCT FROM ours.run_timeout_ms)
      AND (t.status <> 'compile_timed_out' OR theirs.compile_timeout_ms = ours.compile_timeout_ms)
    ORDER BY t.config, t.id DESC),
  linked AS (INSERT INTO reused_trial (search_id, trial_id) SELECT $1, id FROM found)
  SELECT config, status = 'ok' FROM found)";

constexpr auto leaders_sql = R"(
  SELECT config FROM search_trial WHERE for_search_id = $1
  GROUP BY config HAVING bool_and(status = 'ok') ORDER BY min(time_ms), config LIMIT $2)";

constexpr auto was_rejected_sql = R"(
  SELECT EXISTS (SELECT FROM search_trial WHERE for_search_id = $1 AND config = $2 AND status <> 'ok'))";

constexpr auto rejections_sql = R"(
  SELECT count(*) || ' ' || status FROM search_trial WHERE for_search_id = $1 AND status <> 'ok'
  GROUP BY status ORDER BY count(*) DESC, status)";

constexpr auto current_record_sql = R"(
  SELECT r.config FROM search s JOIN finals f ON f.id = s.finals_id JOIN solver_version v ON v.id = s.solver_version_id
       JOIN record r ON (r.problem_id, r.target_id) = (f.problem_id, f.target_id)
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

}  // namespace

void add_trials(sql::Transaction& tx, const Job& job, const Worker& worker, TimingMode timing_mode, std::uint64_t seed,
                const std::vector<message::Trial>& trials) {
  using message::Trial;
  const auto device_of = [&](const Trial& trial) -> std::optional<DeviceId> {
    for (const Device& device : worker.devices) {
      if (device.info.uid == trial.device) return device.id;
    }
    return std::nullopt;
  };
  tx.run(add_trials_sql, job.lease.job, job.kind == message::JobKind::finals ? Purpose::final : Purpose::search,
         timing_mode, worker.id, worker.toolchain_id, sql::column(trials, &Trial::search),
         sql::column(trials, &Trial::config), sql::column(trials, status_of),
         outcome_column<Timing>(trials, [](const Timing& timing) { return median(timing.samples); }),
         outcome_column<Timing>(trials, &Timing::samples), outcome_column<Timing>(trials, &Timing::verification),
         outcome_column<Timing>(trials, &Timing::error), outcome_column<Rejection>(trials, storable_log),
         sql::column(trials, &Trial::build), sql::column(trials, device_of),
         outcome_column<Timing>(trials, &Timing::repeatable), static_cast<std::int64_t>(seed));
}

void add_compiled(sql::Transaction& tx, const std::vector<message::Compiled>& compiled) {
  using message::Compiled;
  tx.run(add_compiled_sql, sql::column(compiled, &Compiled::search), sql::column(compiled, &Compiled::config),
         sql::column(compiled, &Compiled::build));
}

std::vector<SearchId> equivalent_searches(sql::Transaction& tx, SearchId search) {
  return tx.values<SearchId>(equivalents_sql, search);
}

std::vector<Reused> reuse_trials(sql::Transaction& tx, SearchId search, const std::vector<SearchId>& equivalents,
                                 ToolchainId toolchain, const std::vector<std::string>& configs) {
  std::vector<Reused> reused;
  if (equivalents.empty()) return reused;
  for (sql::Row& row : tx.run(reuse_sql, search, equivalents, toolchain, configs)) {
    reused.push_back({row.next<std::string>(), row.next<bool>()});
  }
  return reused;
}

std::optional<Millis> best_time(sql::Transaction& tx, SearchId search) {
  return tx.first<Millis>("SELECT min(time_ms) FROM search_trial WHERE for_search_id = $1", search);
}

std::vector<std::string> leaders(sql::Transaction& tx, SearchId search, int most) {
  return tx.values<std::string>(leaders_sql, search, most);
}

bool was_rejected(sql::Transaction& tx, const Candidate& candidate) {
  return tx.one<bool>(was_rejected_sql, candidate.search, candidate.config);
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
