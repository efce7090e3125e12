#include <regex>
#include <set>

#include "common/base/text.h"
#include "coordinator/store/sql.h"
#include "sysdb/native.h"
#include "tests/support/site.h"
#include "tests/support/test.h"
#include "tests/support/toy.h"

namespace tunefarm::test {

TEST_CASE("a ResNet-50 log goes in and a system DB comes out") {
  Site site{Store::own};
  const fs::path out = site.folder() / "out";
  // With tiny images and few channels. tests/system/bundle/check tunes the layers as they are.
  const fs::path log = site.folder() / "resnet50.txt";
  const std::string layers = read_file(source_path("examples/resnet50.txt"), 1 << 20);
  write_file(log, std::regex_replace(layers, std::regex{R"((-[HW]|-[ck](?= \d\d)) \d+)"}, "$1 8"));
  const Result run = site.run({"run", log, "--backend", "host", "--max-configs", "2", "--out", out});
  INFO(run.err);
  REQUIRE(run.status == 0);
  CHECK_CONTAINS(run.err, "tuning for the CPU");
  CHECK_CONTAINS(run.out, "speed-up");
  CHECK(site.survivors().empty());

  const std::string keys = site.run({"problems", log}).out;
  const SystemDb db = read_native(fs::directory_iterator { out } -> path());
  std::set<std::string_view> tuned;
  for (const Record& record : db.records) {
    tuned.insert(record.problem);
    CHECK(record.verification == Verification::exact);
    CHECK(record.time <= record.default_time.value());
    const auto build = std::ranges::find(db.builds, record.build.value(), &Build::key);
    REQUIRE(build != db.builds.end());
    CHECK(db.objects.contains(build->object));
  }
  const std::vector<std::string_view> listed = words(keys);
  CHECK(tuned == std::set(listed.begin(), listed.end()));

  const Result miopen = site.run({"export", "--format", "miopen", "--out", out});
  CHECK_CONTAINS(read_file(words(miopen.out).at(0), 1 << 20), std::string{listed[0]} + "=Conv");
}

TEST_CASE("configs that do not compile, crash, hang or compute wrong numbers become rejections") {
  Site site;
  const Toy toy{.blocks = "[32]",
                .flaws = "[1, 2, 3, 0, 4, 5]",
                .epilogue = R"(
#if FLAW == 1
  no_such_function();
#endif
  if (FLAW == 2) *(volatile float*)8 = 1;
  for (volatile int forever = FLAW == 3; forever;) {}
  if (FLAW == 4 && i == 77) y[i] += 0.01f;
  if (FLAW == 5 && i == 0) y[n] = 0;)",
                .settings = "run_timeout = \"2s\""};
  REQUIRE(site.run({"run", toy.write(site.folder()), "--backend", "host"}).status == 0);
  std::map<std::string, Row> trials;
  for (const Row& trial : site.search_trials()) trials[trial.at("config")] = trial;
  CHECK(trials["32,0"]["status"] == "ok");
  CHECK(trials["32,1"]["status"] == "compile_failed");
  CHECK_CONTAINS(trials["32,1"]["log"], "twice.hip:8");
  CHECK(trials["32,2"]["status"] == "crashed");
  CHECK(trials["32,3"]["status"] == "timed_out");
  CHECK(trials["32,4"]["status"] == "wrong_output");
  CHECK(trials["32,5"]["status"] == "out_of_bounds");
  CHECK(site.table({"best"}).at(0).at("config") == "32,0");
}

TEST_CASE("a failed search gives status 1, and what did finish is exported") {
  Site site;
  const Toy toy{.epilogue = "if (n == 100) y[i] = 0;", .problems = R"(["twice n=100", "twice n=4", "twice n=200"])"};
  const Result run = site.run({"run", toy.write(site.folder()), "--backend", "host", "--out", site.folder() / "out"});
  CHECK(run.status == 1);
  CHECK_CONTAINS(run.err, "every config failed: 4 wrong_output");
  CHECK_CONTAINS(run.err, "no solver can run twice n=4");
  CHECK(read_native(fs::directory_iterator{site.folder() / "out"} -> path()).records.at(0).problem == "twice n=200");
}

TEST_CASE("a run that is resumed after its deadline gets the whole time again") {
  Site site;
  const Arguments command{"run", Toy{}.write(site.folder()), "--backend", "host", "--deadline", "1h"};
  REQUIRE(site.run({"submit", command[1], "--deadline", "1h"}).status == 0);
  REQUIRE(site.run(command).status == 0);
  sql::Connection connection{site.store_url()};
  {
    // The campaign that no worker has served stands for one that was interrupted at its start.
    sql::Transaction tx{connection};
    tx.script(R"(
      CREATE TEMPORARY TABLE its AS SELECT fingerprint FROM campaign WHERE id = 2;
      UPDATE campaign SET fingerprint = NULL;
      UPDATE campaign SET fingerprint = (TABLE its), submitted_at = now() - interval '2 h' WHERE id = 1)");
    tx.commit();
  }
  const Result resumed = site.run(command);
  CHECK(resumed.status == 0);
  CHECK_CONTAINS(resumed.err, "resuming campaign 1");
  CHECK_CONTAINS(resumed.err, "4 configs passed");
}

TEST_CASE("after Ctrl-C or kill -9 the same command resumes, repeats no trial and leaves nothing running") {
  int signal = 0;
  SECTION("Ctrl-C") { signal = SIGINT; }
  SECTION("kill -9") { signal = SIGKILL; }
  Site site{Store::own};
  // Configs with FLAW 1 stall for as long as a file exists, so the first run cannot finish.
  const fs::path stall = site.folder() / "stall";
  write_file(stall, "");
  const Toy toy{.blocks = "\"range(8, 14)\"",
                .flaws = "[0, 1]",
                .epilogue = fmt::format(R"(int exists(const char*, int) asm("access");
                                           if (FLAW == 1 && BLOCK > 11 && i == 0) while (exists("{}", 0) == 0) {{}})",
                                        stall.string()),
                .settings = "strategy = \"exhaustive\"\nrun_timeout = \"10m\""};
  const Arguments command{"run", toy.write(site.folder()), "--backend", "host", "--workers", "2"};
  Running first = site.start(command);
  wait_until("some trials are stored", [&] { return parse_csv(site.run({"trials", "--csv"}).out).size() >= 4; });
  first.signal(signal);
  CHECK(first.wait() == 128 + signal);
  wait_until("nothing is left running", [&] { return site.survivors().empty(); });
  const std::vector<Row> before = site.search_trials();

  fs::remove(stall);
  const Result second = site.run(command);
  CHECK(second.status == 0);
  CHECK_CONTAINS(second.err, "resuming campaign 1");
  std::vector<Row> after = site.search_trials();
  std::set<std::string> configs;
  for (const Row& trial : after) configs.insert(trial.at("config"));
  CHECK(configs.size() == 12);
  REQUIRE(after.size() == 12);
  after.resize(before.size());
  CHECK(after == before);
}

TEST_CASE("bad input gives one message and status 2, and enqueues nothing") {
  Site site{Store::own};
  const fs::path list = site.folder() / "layers.txt";
  write_file(list, "MIOpenDriver conv -n 1 -F 1\nMIOpenDriver conv -n 1 -c 3 -g 2\n");
  for (const char* command : {"run", "submit", "problems"}) {
    const Result result = site.run({command, list});
    CHECK(result.status == 2);
    CHECK_CONTAINS(result.err, "layers.txt:2");
    CHECK(std::ranges::count(result.err, '\n') == 1);
  }
  CHECK_CONTAINS(site.run({"status"}).err, "there is no store");
  const Result secret = site.run({"status", "--db", "postgresql://me:hunter%2@[/db"});
  CHECK(secret.status == 2);
  CHECK_FALSE(contains(secret.err, "hunter"));
}

TEST_CASE("space counts a manifest's configs, and asks for the problem where that matters") {
  Site site;
  const fs::path rowsum = source_path("examples/rowsum/rowsum.toml");
  CHECK(site.run({"space", rowsum, "--count", "--problem", "rowsum rows=4 cols=128"}).out == "6\n");
  CHECK_CONTAINS(site.run({"space", rowsum, "--count"}).err, "--problem");
  Toy{}.write(site.folder());
  CHECK(site.run({"space", site.folder() / "twice.toml"}).out == "8,0\n16,0\n32,0\n64,0\n");
}

TEST_CASE("problems are read as logs and people write them, and contradictions are refused") {
  Site site;
  const auto read = [&](std::string_view line) {
    write_file(site.folder() / "list", line);
    return site.run({"problems", site.folder() / "list"});
  };
  CHECK_CONTAINS(read("MIOpenDriver bnorm -n 2 -c 64 -H 11 -W 11 -M 1 --forw 1").out, "mode=spatial");
  CHECK_CONTAINS(read("pool c=4 h=8 w=8 win_h=2 win_w=2 layout=nhwc").out, "layout=NHWC");
  CHECK_CONTAINS(read("MIOpenDriver pool -W 2x4x8x8 -d 3 -Z 2").err, "five lengths");
  CHECK_CONTAINS(read("MIOpenDriver pool -n 2 -c 4 -D 8 -H 8 -W 8 -Z 2").err, "--spatial_dim 3");
  CHECK_CONTAINS(read("[rank0]: gemm m=5 n=4 k=4").err, "start the line with 'gemm'");
  write_file(site.folder() / "t1.json", R"({"ConfigurationSpace": {"Condition": [],
      "TuningParameters": [{"Name": "a", "Type": "int", "Values": "[1, 2]"}]}})");
  CHECK_CONTAINS(site.run({"space", site.folder() / "t1.json", "--count"}).err, "write 'Conditions'");
}

TEST_CASE("solvers says which apply to a problem, and why the others do not") {
  Site site;
  std::map<std::string, Row> by_id;
  for (const Row& row : site.table({"solvers", "--problem", "conv -n 1 -c 8 -H 9 -W 9 -k 8 -y 5 -x 5 -F 1"})) {
    by_id[row.at("solver")] = row;
  }
  CHECK(by_id["ConvImplicitGemm"]["applies"] == "yes");
  CHECK(by_id["ConvWinograd"]["applies"] == "no");
  CHECK_CONTAINS(by_id["ConvWinograd"]["why_not"], "fil_");
  CHECK(site.table({"solvers"}).size() > by_id.size());
}

TEST_CASE("doctor tries a kernel and the store, and says what is missing") {
  Site site{Store::own};
  const Result healthy = site.run({"doctor", "--backend", "host"});
  CHECK(healthy.status == 0);
  CHECK_CONTAINS(healthy.out, "verified");
  site.environment.emplace_back("TUNEFARM_HOST_CXX=/no/such/compiler");
  const Result broken = site.run({"doctor", "--backend", "host"});
  CHECK(broken.status == 1);
  CHECK_CONTAINS(broken.out, "/no/such/compiler");
}

}  // namespace tunefarm::test
