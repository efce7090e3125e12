#include "coordinator/store/past_searches.h"
#include "coordinator/store/private_server/private_server.h"
#include "tests/coordinator/scheduling/test_farm.h"
#include "tests/support/test.h"

namespace tunefarm::test {
namespace {

// One finished campaign of $1 problems, each with a search, a job, a trial and a record.
constexpr auto past_campaign_sql = R"(
  WITH c AS (
    INSERT INTO campaign (name, state, strategy, seed, priority, stop_early, compile_timeout_ms, timing_mode, racing,
                          find_only, compile_only, revalidate, compares, target_patterns, waiting_for)
    VALUES ('past', 'done', 'random', 0, 0, false, 1e5, 'cold', 'confidence', false, false, false, false, '{*}', '{}')
    RETURNING id),
  p AS (INSERT INTO problem (key, primitive)
        SELECT 'twice n=' || 10000 * c.id + n, 'twice' FROM c, generate_series(1, $1) n RETURNING id),
  listed AS (INSERT INTO campaign_problem SELECT c.id, row_number() OVER (), p.id, 1, '{}' FROM c, p),
  bound AS (INSERT INTO campaign_target (campaign_id, target_id, planned_problems) SELECT id, 1, $1 FROM c),
  f AS (INSERT INTO finals (campaign_id, problem_id, target_id, state, over_workspace, runs_commands)
        SELECT c.id, p.id, 1, 'done', '{}', false FROM c, p RETURNING id, problem_id),
  s AS (INSERT INTO search (finals_id, solver_version_id, state, confirmed, planned, passed, stop, best_ms)
        SELECT id, 1, 'done', true, 4, 4, 'complete', 1 FROM f RETURNING id, finals_id),
  j AS (INSERT INTO job (finals_id, kind, search_ids, configs, deferred, state, worker_id)
        SELECT finals_id, 'benchmark', ARRAY[id], '{"8,0"}', false, 'done', 1 FROM s RETURNING id, search_ids),
  t AS (INSERT INTO trial (job_id, search_id, config, purpose, status, time_ms, samples_ms, verification, spent_ms, seed,
                           timing_mode, worker_id, device_id, toolchain_id)
        SELECT id, search_ids[1], '8,0', 'search', 'ok', 1, '{1}', 'reference', 1, 1, 'cold', 1, 1, 1 FROM j
        RETURNING id, search_id)
  INSERT INTO record (problem_id, target_id, solver, config, time_ms, workspace_bytes, origin, verification, trial_id,
                      toolchain_id, search_id)
  SELECT f.problem_id, 1, 'Twice', '8,0', 1, 0, 'measured', 'reference', t.id, 1, s.id
  FROM t JOIN s ON s.id = t.search_id JOIN f ON f.id = s.finals_id)";

constexpr auto rows_read_sql = R"(
  SELECT relname, seq_tup_read FROM pg_stat_user_tables
  UNION ALL SELECT indexrelname, idx_tup_read FROM pg_stat_user_indexes)";

constexpr int past_campaigns = 5;
constexpr int past_problems = 2500;

// Leaves the planner with statistics from a moment when many jobs were in `busy_state`.
void add_history(TestFarm& farm, store::JobState busy_state) {
  sql::Transaction tx{farm.connection};
  for (int i = 0; i < past_campaigns; ++i) tx.run(past_campaign_sql, past_problems / past_campaigns);
  tx.run("UPDATE job SET state = $1, lease_ends_at = now() - id * interval '1 ms' WHERE id <= $2", busy_state,
         past_problems);
  tx.script("ANALYZE; UPDATE job SET state = 'done' WHERE state <> 'done'");
  tx.commit();
}

// By table and by index, for one whole campaign of a problem that is new.
std::map<std::string, std::int64_t> rows_read_to_tune(TestFarm& farm, int n) {
  farm.execute("SELECT pg_stat_force_next_flush()");
  farm.execute("SELECT pg_stat_reset()");
  farm.restart();
  farm.join("a");
  farm.submit(
      {.blocks = "\"range(8, 48)\"", .problems = fmt::format("['twice n={}']", n), .settings = "strategy = 'model'"});
  REQUIRE(farm.claim("a"));
  farm.execute("UPDATE job SET lease_ends_at = now() - interval '1 s' WHERE state = 'leased'");
  farm.work("a");
  farm.execute("SELECT pg_stat_force_next_flush()");

  std::map<std::string, std::int64_t> counts;
  {
    sql::Transaction tx{farm.connection};
    for (sql::Row& row : tx.run(rows_read_sql)) row.read(counts[row.next<std::string>()]);
  }
  REQUIRE(farm.read(store::get_progress).state == store::CampaignState::done);
  return counts;
}

}  // namespace

TEST_CASE("what the coordinator reads to serve a campaign does not grow with the store's history") {
  const auto busy_state = GENERATE(store::JobState::leased, store::JobState::queued);
  // Which kind of plan a kept statement gets depends on the statistics.
  const std::string plans = GENERATE("force_generic_plan", "force_custom_plan");
  // On the shared server, a long transaction of another test would keep dead rows in the indexes, to be read again.
  const ScratchFolder state;
  const PrivateServer server{state.path()};
  TestFarm farm{server.url()};
  farm.execute("SET plan_cache_mode = " + plans);
  rows_read_to_tune(farm, 101);
  add_history(farm, busy_state);
  const auto before = rows_read_to_tune(farm, 102);
  add_history(farm, busy_state);
  for (const auto& [relation, rows] : rows_read_to_tune(farm, 103)) {
    CAPTURE(busy_state, plans, relation, before.at(relation));
    CHECK(rows - before.at(relation) < past_problems / 2);
  }
}

TEST_CASE("a search's relatives are the latest searches, and older ones of its own problem") {
  TestFarm farm;
  farm.join("a");
  farm.submit({});
  farm.work("a");
  add_history(farm, store::JobState::done);
  farm.submit({});
  farm.tick();
  const auto related_searches = [&] {
    sql::Transaction tx{farm.connection};
    return store::related_searches(tx, SearchId{past_problems + 2});
  };

  const std::vector<store::RelatedSearch> found = related_searches();
  REQUIRE(found.size() == 513);
  CHECK(found.front().search == SearchId{past_problems + 1});
  CHECK(found[511].search == SearchId{past_problems + 1 - 511});
  CHECK(found.back().search == SearchId{1});
  CHECK(found.back().problem == "twice n=256");
  CHECK(found.back().same_target);
  CHECK(found.back().same_source);

  farm.execute("UPDATE campaign SET pruned = true WHERE name = 'past'");
  CHECK(related_searches().size() == 1);
}

}  // namespace tunefarm::test
