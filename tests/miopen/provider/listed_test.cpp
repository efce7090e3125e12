#include <set>

#include "common/base/text.h"
#include "tests/miopen/provider/stand_ins.h"

// Campaigns through the stand-in for the runner, which replays what the real MIOpen said of one problem.
namespace tunefarm::test {
namespace {

constexpr auto listed_solver = "ConvHipImplicitGemmForwardV4R4Xdlops";
// Of its 64 configs, these have the least sums of fields, and so the least times.
constexpr auto first_listed = "16,32,4,16,16,2,0,0,1";
constexpr auto second_listed = "32,16,4,16,16,2,0,0,1";

class RunnerSite : public Site {
 public:
  RunnerSite() { write_file(calls(), "conv -n 8 -c 32 -H 4 -W 4 -k 32 -y 1 -x 1 -F 1\n"); }

  [[nodiscard]] fs::path calls() const { return folder() / "calls.txt"; }

  static Arguments with_runner(Arguments arguments, const std::string& traps = "") {
    arguments.insert(arguments.end(), {"--miopen-env", "PATH=" + stand_in("compiler") + ":/usr/bin:/bin",
                                       "--miopen-env", "STAND_IN_TRAPS=" + traps});
    return with_stand_in_driver(std::move(arguments));
  }

  // The records, by solver.
  std::map<std::string, Row> tune(Arguments more, const std::string& traps = "") {
    more.insert(more.begin(), {"run", calls(), "--csv"});
    const Result result = run(with_runner(std::move(more), traps));
    INFO(result.err);
    REQUIRE(result.status == 0);
    std::map<std::string, Row> records;
    for (const Row& row : parse_csv(result.out)) records[row.at("solver")] = row;
    return records;
  }

  // The trials of the listed solver's search, by config.
  std::map<std::string, Row> searched() {
    std::map<std::string, Row> trials;
    for (const Row& row : table({"trials"})) {
      if (row.at("solver") == listed_solver && row.at("purpose") == "search") trials[row.at("config")] = row;
    }
    return trials;
  }
};

}  // namespace

TEST_CASE("a listed solver is searched one config at a time, and another is left to MIOpen") {
  RunnerSite site;
  const auto records = site.tune({"--strategy", "exhaustive"});
  REQUIRE(records.size() == 3);
  CHECK(site.searched().size() == 64);
  const Row& listed = records.at(listed_solver);
  CHECK(parse_number<double>(listed.at("time_ms")) == 1.87);
  CHECK(listed.at("default_time_ms") == "3");
  CHECK(listed.at("verification") == "exact");
  CHECK(listed.at("workspace_bytes") == "512");
  CHECK(listed.at("searched_whole") == "0");
  CHECK(records.at("ConvOclDirectFwd1x1").at("config") == "1,64,1,1,1,1,16,64,0");
  CHECK(records.at("ConvOclDirectFwd1x1").at("searched_whole") == "1");
  CHECK(records.at("GemmFwd1x1_0_1").at("config").empty());
  CHECK(site.survivors().empty());
}

TEST_CASE("each fault of one of MIOpen's configs is a result that can be reproduced") {
  RunnerSite site;
  const std::vector<std::array<std::string, 4>> traps{
      {"wrong", first_listed, "wrong_output", "elements of 'y' are wrong"},
      {"crash", second_listed, "crashed", "Memory access fault"},
      {"overruns", "16,32,4,16,16,2,0,1,1", "out_of_bounds", "more workspace"},
      {"invalid", "16,32,4,16,16,4,0,0,1", "cannot_launch", "Invalid config loaded"},
      {"unread", "16,32,4,16,16,4,0,1,1", "cannot_launch", "did not log that it read the config"},
      {"hang", "32,16,4,16,16,4,0,0,1", "timed_out", ""}};
  const std::string all = join(strings_of(traps, [](const auto& trap) { return trap[0] + "@" + trap[1]; }), " ");
  write_file(site.folder() / "calls.toml", "problem_files = ['calls.txt']\nrun_timeout = '2s'\nstrategy = 'random'");
  REQUIRE(
      site.run(RunnerSite::with_runner({"run", site.folder() / "calls.toml", "--miopen-solver", listed_solver}, all))
          .status == 0);
  const auto trials = site.searched();
  for (const auto& [name, config, status, log] : traps) {
    CAPTURE(name);
    CHECK(trials.at(config).at("status") == status);
    CHECK_CONTAINS(trials.at(config).at("log"), log);
  }
  CHECK(std::ranges::count(trials, "ok", [](const auto& each) { return each.second.at("status"); }) == 58);
  CHECK(site.table({"best"}).at(0).at("config") == "32,16,4,16,16,2,0,1,1");
  const std::string wrong = trials.at(first_listed).at("trial");
  CHECK(site.run(RunnerSite::with_runner({"reproduce", wrong}, all)).status == 1);
  CHECK(site.run(RunnerSite::with_runner({"reproduce", wrong})).status == 0);
  CHECK(site.survivors().empty());
}

TEST_CASE("MIOpen's solvers get the model, reuse, a forecast and a comparison") {
  RunnerSite site;
  const auto forecast = [&](const Arguments& arguments) { return site.table(arguments).at(0).at("configs"); };
  CHECK(forecast(RunnerSite::with_runner({"run", site.calls(), "--dry-run", "--algorithm", "implicit_gemm"})) == "64");
  const Arguments of_store{"submit", site.calls(), "--target", "miopen", "--dry-run", "--algorithm", "implicit_gemm"};
  CHECK_CONTAINS(site.run(of_store).err, "run --dry-run");

  site.tune({"--miopen-solver", listed_solver, "--find-only"});
  REQUIRE(site.run({"export", "--format", "native", "--out", site.folder() / "old"}).status == 0);
  const auto records = site.tune({"--miopen-solver", listed_solver, "--max-configs", "20"});
  CHECK(parse_number<double>(records.at(listed_solver).at("time_ms")) <= 1.88);
  CHECK(site.searched().size() == 20);
  CHECK_CONTAINS(site.run(of_store).err, "run --dry-run");
  site.tune({"--strategy", "exhaustive"});
  CHECK(forecast(of_store) == "64");
  CHECK(std::ranges::count(site.searched(), "1", [](const auto& each) { return each.second.at("reused"); }) == 20);
  const auto compared =
      site.table(RunnerSite::with_runner({"compare", site.calls(), "--against", site.folder() / "old"}));
  CHECK(compared.at(0).at("verdict") == "faster");
}

TEST_CASE("a GPU that computes wrongly is not held against MIOpen's configs") {
  RunnerSite site;
  const Result doctor = site.run(RunnerSite::with_runner({"doctor"}, "wrong@"));
  CHECK(doctor.status == 1);
  CHECK_CONTAINS(doctor.out, "MIOpen fails on a tiny convolution here, with wrong_output");
}

}  // namespace tunefarm::test
