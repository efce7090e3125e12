#include <sys/stat.h>

#include <set>

#include "common/base/text.h"
#include "sysdb/native.h"
#include "tests/support/site.h"
#include "tests/support/test.h"
#include "tests/support/toy.h"

namespace tunefarm::test {
namespace {

struct Verdict {
  std::string config;
  std::string status;
  std::string log;
};

std::map<std::string, Row> trials_by_config(Site& site) {
  std::map<std::string, Row> trials;
  for (const Row& trial : site.search_trials()) trials[trial.at("config")] = trial;
  return trials;
}

}  // namespace

TEST_CASE("kernels that are fast because they are wrong are each rejected for their own reason") {
  const std::vector<Verdict> verdicts{
      {"skipped_tail", "wrong_output", "70 of 70 elements of 'y' are wrong"},
      {"half_unwritten", "wrong_output", "35 of 70 elements of 'y' are wrong; the first is y[1]"},
      {"one_element_off", "wrong_output", "1 of 70 elements of 'y' is wrong; the first is y[17]"},
      {"no_barrier_before_first_reads", "wrong_output", "comes from memory that was not"},
      {"no_barrier_before_last_reads", "wrong_output", "as if a barrier or"},
      {"write_before", "out_of_bounds", "4 bytes before the start of 'y'"},
      {"write_past", "out_of_bounds", "4 bytes past the end of 'y'"},
      {"overwritten_input", "input_changed", "the input x[0] changed"},
      {"not_a_number", "wrong_output", "y[9]: got nan"},
      {"needs_zeroed_output", "wrong_output", "comes from memory that was not"},
      {"needs_small_output", "wrong_output", "the first run was right, but not a later one"},
      {"needs_zeroed_workspace", "wrong_output", "comes from memory that was not"},
      {"first_call_only", "wrong_output", "the first run was right, but not a later one"},
      {"half_accumulator", "wrong_output", "elements of 'y' are wrong"},
      {"dropped_term", "wrong_output", "in the exact pass"},
      {"more_workspace", "out_of_bounds", "needs more workspace than its solver declares"},
      {"far_more_workspace", "crashed", "needs more workspace than its solver declares"},
      {"segfault", "crashed", "signal 11"},
      {"aborts", "crashed", "signal 6"},
      {"endless_loop", "timed_out", "still running"},
      {"flood", "too_much_output", "printed more than"},
  };
  Site site;
  const fs::path campaign = site.folder() / "campaign.toml";
  write_file(campaign, fmt::format(R"(solvers = ["{}"]
                                      problems = ["sums rows=70 cols=4110 dtype=fp32", "sums rows=70 cols=4110 dtype=bf16"]
                                      run_timeout = "2s")",
                                   source_path("tests/system/wrong/flawed.toml").string()));
  const Result run = site.run({"run", campaign, "--backend", "host", "--out", site.folder() / "out"});
  INFO(run.err);
  REQUIRE(run.status == 0);

  std::map<std::string, Row> trials = trials_by_config(site);
  CHECK(trials.size() == verdicts.size() + 1);
  for (const auto& [config, status, log] : verdicts) {
    CAPTURE(config);
    CHECK(trials[config]["status"] == status);
    CHECK_CONTAINS(trials[config]["log"], log);
    CHECK(contains(trials[config]["log"], "more workspace") == config.ends_with("more_workspace"));
    CHECK(contains(trials[config]["log"], "exact pass") == (config == "dropped_term"));
  }
  const SystemDb db = read_native(fs::directory_iterator{site.folder() / "out"} -> path());
  CHECK(db.records.size() == 2);
  for (const Record& record : db.records) {
    CHECK(record.config == "none");
    CHECK(record.verification == Verification::exact);
  }
}

TEST_CASE("a kernel that repeats its first answer is rejected on other inputs") {
  Site site;
  const Toy toy{.blocks = "[8]",
                .flaws = "[0, 1]",
                .epilogue = "static float kept[256]; if (kept[i] == 0) kept[i] = y[i]; if (FLAW) y[i] = kept[i];"};
  REQUIRE(site.run({"run", toy.write(site.folder()), "--backend", "host"}).status == 0);
  std::string log;
  for (const Row& trial : site.table({"trials"})) {
    if (trial.at("config") == "8,1" && trial.at("status") != "ok") log = trial.at("log");
  }
  CHECK_CONTAINS(log, "it was right on the plain inputs");
  CHECK(site.table({"best"}).at(0).at("config") == "8,0");
}

TEST_CASE("an index needs no stated range, even if the reference does not survive a large one") {
  Site site;
  write_file(site.folder() / "pick.hip", R"(
    __global__ void plain(const unsigned* at, const float* table, float* y) {
      assert(at[threadIdx.x] < 300);
      y[threadIdx.x] = table[at[threadIdx.x]];
    }
    __global__ void pick(const unsigned* at, const float* table, float* y) {
      y[threadIdx.x] = table[at[threadIdx.x] & MASK];
    })");
  write_file(site.folder() / "pick.toml", R"(
    format = 1
    id = "Pick"
    algorithm = "direct"
    params = [{ name = "MASK", values = [127, 511] }]
    kernels = [{ file = "pick.hip", name = "pick", block = [64], grid = [1], args = ["at", "table", "y"] }]
    [primitive]
    name = "pick"
    fields = ["n"]
    tensors.at = { type = "u32", size = 64 }
    tensors.table = { type = "fp32", size = "n" }
    tensors.y = { type = "fp32", size = 64, role = "output" }
    reference = { file = "pick.hip", name = "plain", block = [64], grid = [1], args = ["at", "table", "y"] })");
  write_file(site.folder() / "campaign.toml", R"(solvers = ["pick.toml"]
                                                 problems = ["pick n=300"])");
  const Result run = site.run({"run", site.folder() / "campaign.toml", "--backend", "host"});
  INFO(run.err);
  REQUIRE(run.status == 0);
  std::set<std::string> rejected;
  for (const Row& trial : site.table({"trials"})) {
    if (trial.at("status") != "ok") rejected.insert(trial.at("config") + " " + trial.at("status"));
  }
  CHECK(rejected == std::set<std::string>{"127 wrong_output"});
  CHECK(site.table({"best"}).at(0).at("config") == "511");
}

TEST_CASE("a compile that never ends is cut off, and the sound config gets the record") {
  Site site;
  // The compiler waits for a writer that never comes, which spares the machine an endless computation.
  const fs::path pipe = site.folder() / "never.h";
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  write_file(site.folder() / "copy.hip", fmt::format(R"(#if ENDLESS
                                                        #include <{}>
                                                        #endif
                                                        __global__ void copy(const float* x, float* y) {{ *y = *x; }})",
                                                     pipe.string()));
  write_file(site.folder() / "copy.toml", R"(
    format = 1
    id = "Copy"
    algorithm = "direct"
    params = [{ name = "ENDLESS", values = [0, 1] }]
    kernels = [{ file = "copy.hip", name = "copy", block = [1], grid = [1], args = ["x", "y"] }]
    [primitive]
    name = "copy"
    fields = ["n"]
    tensors = { x = { type = "fp32", size = 1 }, y = { type = "fp32", size = 1, role = "output" } }
    reference = { file = "copy.hip", name = "copy", block = [1], grid = [1], args = ["x", "y"] })");
  write_file(site.folder() / "campaign.toml", R"(solvers = ["copy.toml"]
                                                 problems = ["copy n=1"]
                                                 compile_timeout = "5s")");
  const Result run = site.run({"run", site.folder() / "campaign.toml", "--backend", "host"});
  INFO(run.err);
  REQUIRE(run.status == 0);
  CHECK(trials_by_config(site)["1"]["status"] == "compile_timed_out");
  CHECK(site.table({"best"}).at(0).at("config") == "0");
  wait_until("the compiler is gone", [&] { return site.survivors().empty(); });
}

}  // namespace tunefarm::test
