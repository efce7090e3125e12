// How long the dashboard's pages take for a running campaign of 10,000 problems, whose workers and times are invented.
// usage: bench-dashboard [TRIALS_FOR_EACH_SEARCH [SECONDS_TO_KEEP_SERVING]]

#include "coordinator/dashboard/dashboard.h"

#include <ctime>
#include <thread>

#include "common/base/process.h"
#include "common/base/statistics.h"
#include "coordinator/dashboard/report.h"
#include "coordinator/store/private_server/private_server.h"
#include "coordinator/store/results.h"
#include "tests/coordinator/dashboard/client.h"

namespace tunefarm {
namespace {

constexpr int problems = 10'000;

// 1,000 workers. Each problem has three searches, one trial in 20 is rejected, and the last 100 problems are pending.
constexpr auto invent_sql = R"(
  SET session_replication_role = replica;
  SELECT setseed(0);
  INSERT INTO target VALUES (DEFAULT, 'replay', 'invented', 1, '', 64, 65536, 1024);
  INSERT INTO toolchain VALUES (DEFAULT, 'invented', '');
  INSERT INTO worker (token, name, host, toolchain_id, alive_until)
  SELECT n, 'worker' || n, 'node' || n / 8, 1, now() + interval '1 hour' FROM generate_series(1, 1000) n;
  INSERT INTO device (host, uid, target_id) SELECT host, token, 1 FROM worker;
  INSERT INTO worker_device SELECT id, id FROM worker;
  UPDATE campaign SET waiting_for = '{{}}';
  UPDATE campaign_problem SET weight = 1 + 100 * random() ^ 8;
  INSERT INTO campaign_target (campaign_id, target_id, planned_problems) SELECT 1, 1, count(*) FROM problem;
  INSERT INTO finals (campaign_id, problem_id, target_id, state, over_workspace, runs_commands)
  SELECT 1, id, 1, CASE WHEN id > 9900 THEN 'pending' ELSE 'done' END, '{{}}', false FROM problem;
  INSERT INTO search (finals_id, solver_version_id, demand_id, state, planned, passed, rejected)
  SELECT f.id, v.id, demand_id, CASE f.state WHEN 'done' THEN 'done' ELSE 'open' END,
         2 * {0}, {0} - {0} / 20, {0} / 20
  FROM finals f, campaign_target, solver_version v WHERE v.primitive = 'gemm' ORDER BY 1, 2;
  INSERT INTO trial (job_id, search_id, config, purpose, status, time_ms, log, spent_ms, seed, timing_mode, worker_id,
                     toolchain_id, stored_at)
  SELECT s.id, s.id, n || repeat(',' || n % 4, cardinality(v.param_names) - 1), 'search',
         CASE WHEN n % 20 = 0 THEN 'wrong_output' ELSE 'ok' END, CASE WHEN n % 20 > 0 THEN 1 + n % 4 + random() END,
         CASE WHEN n % 20 = 0 THEN 'invented' END, 100, 0, 'cold', 1 + s.id % 1000, 1, clock_timestamp()
  FROM search s JOIN solver_version v ON v.id = s.solver_version_id, generate_series(1, {0}) n;
  INSERT INTO record (problem_id, target_id, solver, config, time_ms, default_config, default_time_ms, workspace_bytes,
                      origin, verification, trial_id, toolchain_id, search_id, time_margin, speed_up_margin)
  SELECT f.problem_id, 1, v.solver, '2', 1 + random(), '1', 2 + 2 * random(), 0, 'measured', 'exact', s.id, 1, s.id,
         0.02, 0.03
  FROM search s JOIN finals f ON f.id = s.finals_id JOIN solver_version v ON v.id = s.solver_version_id
  WHERE s.state = 'done';
  ANALYZE)";

void submit_problems(const fs::path& folder) {
  std::string list;
  for (int i = 0; i < problems; ++i)
    list += fmt::format("gemm m={} n={} k=256\n", 16 + i % 100 * 16, 16 + i / 100 * 16);
  write_file(folder / "invented.txt", list);
  const Finished submit =
      run_to_end({.arguments = {program_folder() / "tunefarm", "submit", folder / "invented.txt", "--state", folder}});
  if (!submit.status.ok()) throw Error{"submit failed: {}", submit.output};
}

// Of this process and of the store's sessions.
Millis processor_time(sql::Connection& connection) {
  Millis total{1000.0 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC};
  for (const int session : sql::Transaction{connection}.values<int>(
           "SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend' "
           "AND pid <> pg_backend_pid()")) {
    const std::string counts = read_file(fmt::format("/proc/{}/schedstat", session), 4096);
    total += std::chrono::nanoseconds{parse_number<std::int64_t>(words(counts).at(0)).value()};
  }
  return total;
}

void measure_pages(int trials_each, int lingering) {
  const ScratchFolder folder;
  const PrivateServer server{folder.path()};
  submit_problems(folder.path());
  sql::Connection connection{server.url()};
  {
    sql::Transaction tx{connection};
    tx.script(fmt::format(invent_sql, trials_each));
    tx.commit();
  }
  sql::Transaction tx{connection};
  fmt::print("{} problems, {} searches, {} trials\n{:44}   wall ms    CPU ms     size (medians of 5)\n", problems,
             tx.one<long>("SELECT count(*) FROM search"), tx.one<long>("SELECT count(*) FROM trial"), "");
  sql::Connection observer{server.url()};
  // `make` returns the size of what it made.
  const auto print_time = [&](std::string_view what, const std::function<std::size_t()>& make) {
    std::vector<Millis> wall;
    std::vector<Millis> processor;
    std::size_t size = 0;
    while (wall.size() < 5) {
      const Millis used = processor_time(observer);
      const auto start = Clock::now();
      size = make();
      wall.emplace_back(Clock::now() - start);
      processor.push_back(processor_time(observer) - used);
    }
    fmt::print("{:44} {:9.0f} {:9.0f} {:8}\n", what, median(wall).count(), median(processor).count(), size);
    std::ignore = std::fflush(stdout);
  };
  print_time("baseline: reading the records for `best`", [&] { return store::get_records(tx, CampaignId{1}).size(); });
  const dashboard::Dashboard served{server.url(), http::Address{}};
  for (const auto path : {"/health", "/metrics", "/", "/workers", "/campaign?id=1", "/campaign?id=1&page=200",
                          "/campaign?id=1&filter=m%3D160+n%3D32", "/problem?id=5000", "/search?id=15000",
                          "/trial?id=20", "/rejections?id=1", "/rejections?id=1&status=wrong_output&page=99"}) {
    print_time(path, [&] {
      const test::Reply reply = test::fetch(served.link(), path);
      if (reply.status != 200) throw Error{"{} gave {}: {}", path, reply.status, reply.body};
      return reply.body.size();
    });
  }
  print_time("the report", [&] { return dashboard::campaign_report(tx, CampaignId{1}).size(); });
  if (lingering > 0) fmt::print("serving {} from {}\n", served.link(), folder.path().string());
  std::ignore = std::fflush(stdout);
  std::this_thread::sleep_for(std::chrono::seconds{lingering});
}

}  // namespace
}  // namespace tunefarm

int main(int argc, char** argv) {
  const auto argument = [&](int i, int usual) {
    return i < argc ? tunefarm::parse_number<int>(argv[i]).value() : usual;
  };
  tunefarm::measure_pages(argument(1, 20), argument(2, 0));
}
