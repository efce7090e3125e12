#include <set>
#include <thread>

#include "common/base/json.h"
#include "common/base/text.h"
#include "miopen/files/kernels.h"
#include "sysdb/native.h"
#include "tests/miopen/provider/stand_ins.h"

namespace tunefarm::test {
namespace {

constexpr auto pointwise = "conv -n 8 -c 64 -H 14 -W 14 -k 32 -y 1 -x 1 -F 1";
constexpr auto weights = "convfp16 -n 8 -c 64 -H 14 -W 14 -k 32 -u 2 -v 2 -g 2 -I NHWC -f NHWC -O NHWC -F 4";
constexpr auto default_config = "1,8,1,64";
constexpr auto best_config = "4,8,8,64";

// A machine with the stand-ins, which note each run.
class MiopenSite : public Site {
 public:
  fs::path write_log(const Arguments& commands) {
    std::string text;
    for (const std::string& command : commands) text += "MIOpenDriver " + command + "\n";
    write_file(folder() / "app.log", text);
    return folder() / "app.log";
  }

  [[nodiscard]] Arguments noted(Arguments arguments) const {
    arguments.insert(arguments.end(), {"--miopen-env", "STAND_IN_LOG=" + (folder() / "runs").string()});
    return arguments;
  }

  Result tune(const fs::path& input, Arguments more = {}) {
    more.insert(more.begin(), {"run", input, "--csv"});
    return run(noted(with_stand_in_driver(std::move(more))));
  }

  // Of one solver on one problem, with some traps set.
  Result tune_one(const std::string& traps, Arguments more = {}, std::string_view settings = "") {
    write_file(folder() / "one.toml",
               fmt::format("problems = ['{}']\nmiopen_solvers = ['ConvAsm1x1U']\n{}", pointwise, settings));
    more.insert(more.end(), {"--miopen-env", "STAND_IN_TRAPS=" + traps});
    return tune(folder() / "one.toml", std::move(more));
  }

  [[nodiscard]] std::vector<Json> runs(std::string_view with = "") const {
    std::vector<Json> found;
    if (!fs::exists(folder() / "runs")) return found;
    for_each_line(folder() / "runs", [&](std::string_view line, long /*number*/) {
      if (contains(line, with) && line.ends_with('}')) found.push_back(parse_json(line));
    });
    return found;
  }

  [[nodiscard]] std::vector<Json> driver_searches() const { return runs(R"("MIOPEN_FIND_ENFORCE": "4")"); }

  Row rejection() {
    std::vector<Row> trials = table({"trials"});
    std::erase_if(trials, [](const Row& trial) { return trial.at("status") == "ok"; });
    REQUIRE(trials.size() == 1);
    return trials[0];
  }
};

// "SOLVER CONFIG TIME DEFAULT_TIME WORKSPACE" for each record, all of which must be verified.
std::set<std::string> records_in(std::string_view csv) {
  std::set<std::string> records;
  for (const Row& row : parse_csv(csv)) {
    CHECK(row.at("verification") == "reference");
    CHECK(row.at("timing_mode") == "warm");
    const auto time = [&](const char* column) { return parse_number<double>(row.at(column)).value_or(0); };
    records.insert(fmt::format("{} '{}' {:g} {:g} {}", row.at("solver"), row.at("config"), time("time_ms"),
                               time("default_time_ms"), row.at("workspace_bytes")));
  }
  return records;
}

using Records = std::set<std::string>;

struct Trap {
  std::string name;
  std::string status;
  std::string log;
};

// Each trap in a campaign of its own, which must end with one rejection and a record of the default.
void check_traps(const std::string& when, const Arguments& more, std::string_view kept,
                 const std::vector<Trap>& traps) {
  MiopenSite site;
  for (const Trap& trap : traps) {
    const Result run =
        site.tune_one(trap.name + "@ConvAsm1x1U@" + when, more, trap.name == "hang" ? "run_timeout = '3s'" : "");
    CAPTURE(trap.name, run.err);
    CHECK(run.status == (when == "search" ? 1 : 0));
    CHECK(contains(run.err, "it broke off") == (when == "search"));
    CHECK(records_in(run.out) == Records{fmt::format("ConvAsm1x1U '{}' 2 2 0", kept)});
    const Row rejection = site.rejection();
    CHECK(rejection.at("config") == (when == "search" ? ":search" : best_config));
    CHECK(rejection.at("status") == trap.status);
    CHECK_CONTAINS(rejection.at("log"), trap.log);
    CHECK(site.survivors().empty());
  }
}

}  // namespace

TEST_CASE("a log is tuned with the driver, behind a container's prefix") {
  MiopenSite site;
  site.environment.insert(site.environment.end(), {"API_TOKEN=secret", "MIOPEN_DEBUG_CONV_GEMM=0", "WANTED=yes"});
  const fs::path log = site.write_log({pointwise, weights, "pool -n 1 -c 4 -H 8 -W 8 -F 1"});
  const Result run = site.run(site.noted({"run", log, "--csv", "--target", "gfx90a:104", "--miopen-env", "WANTED",
                                          "--miopen-prefix", fmt::format("'{}' 'my image'", stand_in("container"))}));
  INFO(run.err);
  REQUIRE(run.status == 0);
  CHECK_CONTAINS(run.err, "miopen:gfx90a:104 (Stand-in MI210) with MIOpen 3.3.0.standin");
  CHECK_CONTAINS(run.err, "no solver can run pool");
  CHECK_CONTAINS(run.err, "2 behind");
  CHECK(records_in(run.out) == Records{"ConvAsm1x1U '4,8,8,64' 1 2 0", "ConvBinWinogradRxSf2x3 '' 2.5 2.5 0",
                                       "GemmFwdRest '' 3 3 5000000000", "ConvDirectNaiveConvFwd '' 40 40 0",
                                       "ConvOclBwdWrW2<16> 'Xdl<256, 8> Pad0' 0.5 4 4096",
                                       "ConvDirectNaiveConvWrw '' 40 40 0"});
  CHECK(site.driver_searches().size() == 5);
  std::set<std::string> devices;
  for (const Json& each : site.runs("--forw")) {
    const Json& variables = each.at("environment");
    devices.insert(variables.at("HIP_VISIBLE_DEVICES").get<std::string>());
    CHECK(variables.at("LD_LIBRARY_PATH") == "/my image/lib");
    CHECK(variables.at("WANTED") == "yes");
    for (const char* name : {"API_TOKEN", "IMAGE_SECRET", "MIOPEN_DEBUG_CONV_GEMM"}) CHECK(!variables.contains(name));
    for (const char* name : {"MIOPEN_USER_DB_PATH", "MIOPEN_CUSTOM_CACHE_DIR", "HOME"}) {
      CHECK(variables.at(name).get<std::string>().starts_with(site.folder().string()));
      CHECK(!fs::exists(variables.at(name).get<std::string>()));
    }
  }
  CHECK(devices == std::set<std::string>{"0", "1"});
  CHECK(site.survivors().empty());
}

TEST_CASE("one command goes from a log to a folder that replaces the installed one") {
  MiopenSite site;
  const fs::path base = site.folder() / "base";
  const fs::path out = site.folder() / "out";
  const std::string key = "64-14-14-1x1-32-14-14-8-0x0-1x1-1x1-0-NCHW-FP32-F";
  fs::create_directory(base);
  write_file(base / "gfx90a68.HIP.fdb.txt", key + "=GemmFwdRest:3,0,miopenConvolutionFwdAlgoGEMM\n");
  const Result run = site.tune_one("", {"--base", base, "--out", out});
  CHECK(run.status == 0);
  CHECK_CONTAINS(run.err, "MIOPEN_SYSTEM_DB_PATH=");
  CHECK(read_file(out / "gfx90a68.HIP.fdb.txt", 1 << 20) ==
        key + "=ConvAsm1x1U:1,0,miopenConvolutionFwdAlgoDirect;GemmFwdRest:3,0,miopenConvolutionFwdAlgoGEMM\n");
  CHECK_CONTAINS(read_file(out / "gfx90a68.db.txt", 1 << 20), "=ConvAsm1x1U:4,8,8,64\n");
  Arguments kernels;
  miopen::read_kernel_db(
      out / "gfx90a68.kdb", [](const miopen::Flaw& flaw) { FAIL_CHECK(flaw.describe()); },
      [&](const miopen::Kernel& kernel) { kernels.push_back(kernel.arguments); });
  CHECK(kernels == Arguments{" -DCONFIG=4,8,8,64 -mcpu=gfx90a"});
}

TEST_CASE("a second campaign adds to a folder, and what has gone stale leaves it") {
  MiopenSite site;
  const fs::path out = site.folder() / "out";
  const auto text = [&](const char* name) { return fs::exists(out / name) ? read_file(out / name, 1 << 20) : ""; };
  const auto served = [&](std::string_view word) {
    return std::ranges::count_if(std::array{"gfx90a68.HIP.fdb.txt", "gfx90a68.db.txt", "gfx90a68.db", "gfx90a68.kdb"},
                                 [&](const char* name) { return contains(text(name), word); });
  };
  const auto tune_other = [&](Arguments more) {
    more.insert(more.end(), {"--miopen-solver", "ConvOclBwdWrW2<16>", "--out", out});
    return site.tune(site.write_log({weights}), std::move(more)).status;
  };
  REQUIRE(site.tune_one("", {"--out", out}).status == 0);
  const std::string own = "2x8x14x14x1x1x1x1x16x4x0x0x0x2x2x0x1x1x0x0x1xNCHWxFP32xF=ConvAsm1x1U:the user's\n";
  write_file(out / "gfx90a68.db.txt", text("gfx90a68.db.txt") + own);
  REQUIRE(tune_other({}) == 0);
  CHECK(served(best_config) == 3);
  CHECK(served("Pad0") == 3);

  SECTION("the default wins in another store") {
    REQUIRE(MiopenSite{}.tune_one("wrong@ConvAsm1x1U@tuned", {"--out", out}).status == 0);
    CHECK(served(best_config) == 0);
    CHECK_CONTAINS(text("gfx90a68.HIP.fdb.txt"), "=ConvAsm1x1U:2,");
    CHECK(served("Pad0") == 3);
  }
  SECTION("a record breaks in a campaign that is not exported, and the folder has no ledger") {
    site.tune_one("wrong@ConvAsm1x1U@tuned", {"--revalidate"});
    fs::remove(out / ".tunefarm-ledger");
    REQUIRE(tune_other({}) == 0);
    CHECK(!contains(text("gfx90a68.db.txt") + text("gfx90a68.db"), best_config));
    CHECK(!contains(text("gfx90a68.HIP.fdb.txt"), "ConvAsm1x1U"));
    CHECK(served("Pad0") == 3);
  }
  SECTION("MIOpen is upgraded") {
    REQUIRE(tune_other({"--miopen-env", "STAND_IN_BUILD=3_4_0_next"}) == 0);
    CHECK(served(best_config) == 0);
    CHECK(served("Pad0") == 3);
  }
  CHECK(served("the user's") == 2);
}

TEST_CASE("an output that cannot be merged into is refused before anything is tuned") {
  MiopenSite site;
  const fs::path out = site.folder() / "out";
  fs::create_directory(out);
  write_file(out / "gfx90a68.kdb", "my notes");
  const Result run = site.tune_one("", {"--out", out});
  CHECK(run.status == 2);
  CHECK_CONTAINS(run.err, "gfx90a68.kdb");
  CHECK(site.runs("ConvAsm1x1U").empty());
  CHECK(read_file(out / "gfx90a68.kdb", 100) == "my notes");
}

TEST_CASE("a survey in which every solver fails to launch is a failure with its log") {
  MiopenSite site;
  const Result run = site.tune_one("launch_fails@ConvAsm1x1U@default");
  CHECK(run.status == 1);
  CHECK_CONTAINS(run.err, "unspecified launch failure");
}

TEST_CASE("a record has the kernels of its own config, with a SQLite perf-db too") {
  MiopenSite site;
  REQUIRE(site.tune_one("", {"--miopen-env", "STAND_IN_SQLITE=1"}).status == 0);
  const Result exported = site.run({"export", "--format", "native", "--out", site.folder() / "out"});
  INFO(exported.err);
  const SystemDb db = read_native(words(exported.out).at(0));
  REQUIRE(db.builds.size() == 1);
  CHECK(db.records.at(0).config == best_config);
  CHECK(db.records.at(0).build == db.builds[0].key);
  write_file(site.folder() / "record.kdb", decompress(db.objects.at(db.builds[0].object), largest_code_object).data);
  Arguments kernels;
  miopen::read_kernel_db(
      site.folder() / "record.kdb", [](const miopen::Flaw& flaw) { FAIL_CHECK(flaw.describe()); },
      [&](const miopen::Kernel& kernel) { kernels.push_back(kernel.name + kernel.arguments); });
  const Result reproduced = site.run(with_stand_in_driver({"reproduce", site.table({"trials"}).at(0).at("trial")}));
  CHECK(reproduced.status == 0);
  CHECK(kernels == Arguments{"ConvAsm1x1U.s.o -DCONFIG=4,8,8,64 -mcpu=gfx90a"});
}

TEST_CASE("a log is tuned with Fin, and the driver verifies each winner") {
  MiopenSite site;
  const Result run = site.tune(site.write_log({pointwise}), {"--miopen-fin", stand_in("fin"), "--miopen-fin-compiler",
                                                             stand_in("fin_nogpu"), "--skip-algorithm", "winograd"});
  INFO(run.err);
  REQUIRE(run.status == 0);
  CHECK(records_in(run.out) ==
        Records{"ConvAsm1x1U '4,8,8,64' 1 2 0", "GemmFwdRest '' 3 3 5000000000", "ConvDirectNaiveConvFwd '' 40 40 0"});
  CHECK(parse_csv(run.out).at(0).at("default_config") == default_config);
  CHECK(site.driver_searches().empty());
  const std::vector<Json> searches = site.runs("miopen_perf_eval");
  REQUIRE(searches.size() == 1);
  CHECK(searches[0].at("job").at(0).at("miopen_perf_compile_result").at(0).at("kernel_objects").size() == 3);
}

TEST_CASE("a search of the driver that breaks off keeps its default, and fails the campaign") {
  check_traps("search", {}, "",
              {{"bad_flag", "launch_failed", "left no record in its user find-db"},
               {"crash", "crashed", "killed by signal 9"},
               {"search_fails", "launch_failed", "Search failed for: ConvAsm1x1U"},
               {"hang", "timed_out", "printed nothing for"}});
}

TEST_CASE("a search of Fin that breaks off keeps its default, and fails the campaign") {
  check_traps("search", {"--miopen-fin", stand_in("fin")}, "",
              {{"bad_flag", "launch_failed", "its output cannot be used: it is empty"},
               {"crash", "crashed", "fin was killed by signal 9"},
               {"zero_time", "launch_failed", "a time of 0 ms is no measurement"},
               {"hang", "timed_out", "fin printed nothing for"}});
}

TEST_CASE("a winner that the driver does not vouch for loses to the default") {
  const Trap wrong{"wrong", "wrong_output", "Forward Convolution FAILED"};
  check_traps("tuned", {}, "",
              {wrong,
               {"zero_time", "impossible_time", "a run was timed at 0 ms"},
               {"other_solver", "launch_failed", "ran the solution"},
               {"rejects", "cannot_launch", "Invalid config loaded"}});
  check_traps("tuned", {"--miopen-fin", stand_in("fin"), "--miopen-fin-compiler", stand_in("fin_nogpu")},
              default_config, {wrong});
}

TEST_CASE("a GPU that is lost is not held against a config") {
  MiopenSite site;
  const Result run = site.tune_one("lose_device@*@search");
  CHECK(run.status == 1);
  CHECK_CONTAINS(run.err, "MIOpen fails on a tiny convolution here");
  CHECK(site.table({"trials"}).empty());
}

TEST_CASE("a survey that fails says why, and a problem that no chosen solver fits has none") {
  MiopenSite site;
  const Result failed = site.tune_one("bad_flag@ConvAsm1x1U@default");
  CHECK(failed.status == 1);
  CHECK_CONTAINS(failed.err, "asking which solvers apply ended with launch_failed");
  CHECK_CONTAINS(failed.err, "Input Flag");
  const Result unfit = site.tune(site.write_log({weights}), {"--miopen-solver", "ConvAsm1x1U"});
  CHECK_CONTAINS(unfit.err, "none of MIOpen's solvers that were chosen applies");
}

TEST_CASE("limits and choices reach MIOpen") {
  MiopenSite site;
  const fs::path log = site.write_log({pointwise});
  const Result run =
      site.tune(log, {"--dynamic-only", "--max-workspace", "1GiB", "--max-configs", "1", "--budget", "1h"});
  INFO(run.err);
  CHECK(records_in(run.out) == Records{"ConvBinWinogradRxSf2x3 '' 2.5 2.5 0", "ConvDirectNaiveConvFwd '' 40 40 0"});
  CHECK(parse_csv(run.out).at(0).at("optimal") == "0");
  const std::vector<Json> searches = site.driver_searches();
  REQUIRE(searches.size() == 1);
  const Json& variables = searches[0].at("environment");
  CHECK(variables.at("MIOPEN_DEBUG_TUNING_ITERATIONS_MAX") == "1");
  const auto limit = parse_number<int>(variables.at("MIOPEN_TUNING_TIME_MS_MAX").get<std::string>());
  CHECK((limit > 3'000'000 && limit < 3'600'000));

  const Result spent = site.tune_one("", {"--budget", "1ms"});
  CHECK(records_in(spent.out) == Records{"ConvAsm1x1U '' 2 2 0"});
  CHECK(site.driver_searches().size() == 1);
}

TEST_CASE("a search is reused under the same MIOpen, and a record is checked again under another") {
  MiopenSite site;
  REQUIRE(site.tune_one("", {}, "max_time = '90s'").status == 0);
  CHECK(site.driver_searches().at(0).at("environment").at("MIOPEN_TUNING_TIME_MS_MAX") == "90000");
  CHECK(records_in(site.tune_one("", {}, "max_time = '60s'").out) == Records{"ConvAsm1x1U '4,8,8,64' 1 2 0"});
  CHECK(site.driver_searches().size() == 1);

  const Result newer = site.tune_one("rejects@ConvAsm1x1U@tuned",
                                     {"--miopen-env", "STAND_IN_BUILD=3_4_0_next", "--revalidate"}, "max_time = '60s'");
  CHECK(site.driver_searches().size() == 2);
  CHECK(newer.status == 1);
  CHECK(parse_csv(newer.out).at(0).at("verdict") == "broke");
}

TEST_CASE("on a cluster, a search outlives its lease's term and dies with its worker") {
  MiopenSite site;
  std::string endpoint;
  const Running coordinator = site.start_coordinator(endpoint, {"--lease", "1s"});
  const Arguments worker = site.noted(with_stand_in_driver({"worker", "--connect", endpoint}));
  Arguments hanging = worker;
  hanging.insert(hanging.end(), {"--miopen-env", "STAND_IN_TRAPS=hang@*@search"});
  const auto is_hanging = [&] {
    return std::ranges::any_of(site.survivors(), [](const std::string& line) { return line.starts_with("sleep"); });
  };
  // Its solver is no MIOpen's, so it waits for another worker.
  REQUIRE(site.run({"submit", source_path("examples/rowsum/campaign.toml")}).status == 0);
  Running submit = site.start({"submit", site.write_log({pointwise}), "--target", "miopen:gfx90a", "--miopen-solver",
                               "ConvAsm1x1U", "--wait", "--csv"});
  for (const int signal : {SIGTERM, SIGKILL}) {
    Running first = site.start(hanging);
    wait_until("the search hangs", is_hanging);
    if (signal == SIGTERM) {
      std::this_thread::sleep_for(Millis{2500});
      CHECK(site.driver_searches().size() == 1);
    }
    first.signal(signal);
    first.wait();
    wait_until("the search is gone", [&] { return !is_hanging(); });
  }
  const Running last = site.start(worker);
  CHECK(submit.wait() == 0);
  CHECK(records_in(submit.out()) == Records{"ConvAsm1x1U '4,8,8,64' 1 2 0"});
  CHECK_CONTAINS(site.run({"status"}).out, "running");
}

TEST_CASE("the doctor tries each GPU that is visible") {
  MiopenSite site;
  site.environment.emplace_back("HIP_VISIBLE_DEVICES=1");
  const Result doctor = site.run(site.noted(with_stand_in_driver({"doctor"})));
  CHECK(doctor.status == 0);
  CHECK_CONTAINS(doctor.out, "verified and ran in 40 ms");
  CHECK(!site.runs(R"("HIP_VISIBLE_DEVICES": "1")").empty());
  CHECK(site.runs(R"("HIP_VISIBLE_DEVICES": "0")").empty());
  CHECK_CONTAINS(doctor.out, "each solver will be searched whole");
}

TEST_CASE("the doctor trusts neither a reference on the GPU nor a Fin for another") {
  MiopenSite site;
  const Result broken = site.run(with_stand_in_driver({"doctor", "--miopen-env", "STAND_IN_TRAPS=wrong@*@default"}));
  CHECK(broken.status == 1);
  CHECK_CONTAINS(broken.out, "Forward Convolution FAILED");
  const Result other = site.run(
      with_stand_in_driver({"doctor", "--miopen-fin", stand_in("fin"), "--miopen-env", "STAND_IN_FIN_ARCH=gfx942"}));
  CHECK(other.status == 1);
  CHECK_CONTAINS(other.out, "Invalid device name");
}

TEST_CASE("what cannot serve MIOpen's solvers says so") {
  MiopenSite site;
  const std::string log = site.write_log({pointwise});
  const std::vector<std::pair<Arguments, std::string>> cases{
      {{"run", log, "--miopen-driver", "/no/such/MIOpenDriver"}, "MIOpen cannot be used"},
      {{"run", log, "--miopen-prefix", "no-such-launcher exec"}, "cannot start no-such-launcher"},
      {{"run", log, "--miopen-prefix", "apptainer 'exec"}, "is not closed"},
      {{"run", log, "--miopen-env", "A B"}, "write NAME or NAME=VALUE"},
      {{"run", log, "--backend", "host", "--miopen-fin", "fin"}, "is for --backend miopen"},
      {{"run", log, "--backend", "miopen", "--target", "sm_90"}, "cannot run on sm_90"},
      {{"run", log, "--backend", "miopen", "--compile-only"}, "--compile-only cannot serve"},
      {{"run", source_path("examples/rowsum/campaign.toml"), "--backend", "miopen"}, "MIOpen runs only its own"},
      {{"submit", log, "--skip-algorithm", "Winograd"}, "no solver has the algorithm"},
      {{"submit", log, "--miopen-solver", "A;B"}, "cannot be one of MIOpen's solvers"},
      {{"submit", log, "--target", "miopen", "--dry-run"}, "use `tunefarm run --dry-run`"},
      {{"worker", "--connect", "ipc://none", "--backend", "miopen", "--compile-only"}, "do not go with it"},
  };
  for (const auto& [arguments, message] : cases) {
    const Result result = site.run(arguments);
    CHECK(result.status == 2);
    CHECK_CONTAINS(result.err, message);
  }
}

}  // namespace tunefarm::test
