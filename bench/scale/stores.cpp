#include "bench/scale/stores.h"

#include "bench/scale/swarm.h"
#include "common/base/process.h"
#include "coordinator/store/private_server/private_server.h"
#include "coordinator/store/schema.h"

namespace tunefarm::bench {
namespace {

constexpr auto past_campaign_sql = R"(
  WITH c AS (
    INSERT INTO campaign (name, state, strategy, seed, priority, stop_early, compile_timeout_ms, timing_mode, racing,
                          find_only, compile_only, revalidate, compares, target_patterns, waiting_for, ended_at)
    VALUES ('past', 'done', 'random', 0, 0, false, 1e5, 'cold', 'confidence', false, false, false, false, '{*}', '{}', now())
    RETURNING id),
  p AS (INSERT INTO problem (key, primitive)
        SELECT 'bench n=' || 1000000 * c.id + n, 'bench' FROM c, generate_series(1, $1) n RETURNING id),
  listed AS (INSERT INTO campaign_problem SELECT c.id, row_number() OVER (), p.id, 1, '{}' FROM c, p),
  bound AS (INSERT INTO campaign_target (campaign_id, target_id, planned_problems) SELECT id, 1, $1 FROM c)
  INSERT INTO finals (campaign_id, problem_id, target_id, state, over_workspace, runs_commands)
  SELECT c.id, p.id, 1, 'done', '{}', false FROM c, p RETURNING id)";

constexpr auto past_searches_sql = R"(
  INSERT INTO search (finals_id, solver_version_id, state, confirmed, planned, passed, stop, best_ms)
  SELECT unnest($1::bigint[]), 1, 'done', true, 512, 512, 'complete', 1 RETURNING id)";

// $2 jobs for each of the searches $1, in state $3.
constexpr auto jobs_sql = R"(
  INSERT INTO job (finals_id, kind, search_ids, configs, deferred, state)
  SELECT s.finals_id, 'benchmark', array_fill(s.id, ARRAY[16]),
         ARRAY(SELECT concat_ws(',', (random() * 31)::int, (random() * 15)::int, 1, k, n % 8, n % 4, 2, 16)
               FROM generate_series(1, 16) k), false, $3
  FROM generate_series(1, $2) n, search s WHERE s.id = ANY($1::bigint[]))";

// Of the jobs `j` that the condition after it picks. They are as large as the simulated workers'.
constexpr auto trials_sql = R"(
  INSERT INTO trial (job_id, search_id, config, purpose, status, time_ms, samples_ms, verification, error, spent_ms, seed,
                     timing_mode, build_key, worker_id, device_id, toolchain_id)
  SELECT j.id, c.search_id, c.config, 'search', 'ok', 1.5, '{1.49,1.5,1.51}', 'reference', 0.25, 322, 1, 'cold',
         repeat('0', 64), 1 + j.id % 1000, 1 + j.id % 1000, 1
  FROM job j, unnest(j.search_ids, j.configs) AS c (search_id, config) WHERE )";

constexpr auto records_sql = R"(
  INSERT INTO record (problem_id, target_id, solver, config, time_ms, workspace_bytes, origin, verification, trial_id,
                      toolchain_id, search_id)
  SELECT f.problem_id, 1, 'Bench', t.config, t.time_ms, 0, 'measured', 'reference', t.id, 1, s.id
  FROM search s JOIN finals f ON f.id = s.finals_id, LATERAL (SELECT * FROM trial WHERE search_id = s.id ORDER BY config LIMIT 1) t
  WHERE s.id = ANY($1::bigint[]))";

constexpr auto pgbench_script = R"(BEGIN;
UPDATE job SET state = 'leased', attempt = attempt + 1, worker_id = 1 + :client_id, lease_ends_at = now() + interval '30 s'
WHERE id = (SELECT id FROM job WHERE state = 'queued' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id AS job \gset
{} j.id = :job;
UPDATE job SET state = 'done' WHERE id = :job;
COMMIT;
)";

fs::path client_program(std::string_view name) {
  return fs::canonical(find_postgres() / "postgres").replace_filename(name);
}

std::vector<SearchId> add_past_campaign(sql::Transaction& tx, std::int64_t searches) {
  return tx.values<SearchId>(past_searches_sql, tx.values<FinalsId>(past_campaign_sql, searches));
}

// Outside any transaction.
void psql(const std::string& url, std::string_view statement) {
  const Finished finished = run_to_end({.arguments = {client_program("psql"), "-Xc", std::string{statement}, url}});
  if (!finished.status.ok()) throw Error{"{}", finished.output};
}

}  // namespace

void add_history(sql::Connection& store, std::int64_t trials) {
  constexpr int campaigns = 10;
  constexpr int jobs_in_a_search = 512 / trials_in_a_job;
  for (int i = 0; i < campaigns; ++i) {
    sql::Transaction tx{store};
    const auto searches = add_past_campaign(tx, trials / campaigns / 512 + 1);
    const auto last_job = tx.one<std::int64_t>("SELECT coalesce(max(id), 0) FROM job");
    tx.run(jobs_sql, searches, jobs_in_a_search, "done");
    tx.run(fmt::format("{} j.id > $1", trials_sql), last_job);
    tx.run(records_sql, searches);
    tx.commit();
  }
}

void tidy(const std::string& url) {
  psql(url, "VACUUM ANALYZE");
  psql(url, "CHECKPOINT");
}

Baseline::Baseline(const std::string& url, sql::Connection& store, const fs::path& folder)
    : url_{url + " dbname=baseline"}, script_{folder / "baseline.sql"} {
  psql(url, "CREATE DATABASE baseline");
  store::migrate(connection_.emplace(url_));
  sql::Transaction from{store};
  sql::Transaction tx{*connection_};
  for (const char* table : {"solver_version", "target", "toolchain", "worker_key", "worker", "device"}) {
    tx.run(fmt::format("INSERT INTO {0} OVERRIDING SYSTEM VALUE SELECT * FROM json_populate_recordset(NULL::{0}, $1)",
                       table),
           from.one<std::string>(fmt::format("SELECT json_agg(t) FROM {} t", table)));
  }
  add_past_campaign(tx, 100);
  tx.commit();
  write_file(script_, fmt::format(pgbench_script, trials_sql));
}

double Baseline::trials_a_second(int clients, std::chrono::seconds duration) {
  constexpr std::int64_t most_jobs_a_second = 5000;
  {
    sql::Transaction tx{*connection_};
    const auto searches = tx.values<std::int64_t>("SELECT id FROM search");
    const auto queued = tx.one<std::int64_t>("SELECT count(*) FROM job WHERE state = 'queued'");
    tx.run(jobs_sql, searches, (most_jobs_a_second * duration.count() - queued) / std::ssize(searches), "queued");
    tx.commit();
  }
  tidy(url_);
  const Finished finished = run_to_end(
      {.arguments = {client_program("pgbench"), "--no-vacuum", "--protocol=prepared", "--file", script_,
                     fmt::format("--client={}", clients), fmt::format("--time={}", duration.count()), url_}});
  const std::size_t at = finished.output.find("tps = ");
  if (!finished.status.ok() || at == std::string::npos) throw Error{"pgbench: {}", finished.output};
  return trials_in_a_job * parse_number<double>(words(std::string_view{finished.output}.substr(at)).at(2)).value();
}

}  // namespace tunefarm::bench
