#include <set>

#include "common/base/text.h"
#include "spec/solver/manifest.h"
#include "tests/support/site.h"
#include "tests/support/test.h"
#include "tests/support/toy.h"

namespace tunefarm::test {
namespace {

std::set<std::string> distinct(const std::vector<Row>& rows, const std::string& column) {
  std::set<std::string> values;
  for (const Row& row : rows) values.insert(row.at(column));
  return values;
}

// Compiles the default config of every built-in solver, through a compile-only worker.
void check_every_solver_compiles(Site& site, const std::vector<std::string>& targets) {
  const fs::path out = site.folder() / "objects";
  Arguments command{"run", source_path("examples/every_solver.txt"), "--compile-only", "--max-configs", "1", "--out",
                    out};
  for (const std::string& target : targets) command.insert(command.end(), {"--target", target});
  const Result run = site.run(command);
  INFO(run.err);
  REQUIRE(run.status == 0);
  for (const Row& rejection : site.table({"trials"})) FAIL(rejection.at("solver") << ": " << rejection.at("log"));
  std::set<std::pair<std::string, std::string>> compiled;
  for (const Row& kernel : parse_csv(read_file(out / "code-objects.csv", 1 << 24))) {
    compiled.emplace(kernel.at("solver"), kernel.at("target"));
    const std::string object = read_file(out / kernel.at("file"), largest_code_object);
    CHECK(object.starts_with("\177ELF"));
    CHECK(contains(object, kernel.at("target")));
    CHECK(contains(object, kernel.at("symbol")));
    CHECK(std::stoi(kernel.at("registers")) > 0);
    if (kernel.at("solver") == "ConvImplicitGemm") CHECK(std::stoi(kernel.at("shared_bytes")) > 0);
  }
  CHECK(compiled.size() == builtin_solvers().size() * targets.size());
}

}  // namespace

TEST_CASE("two workers share one search over TCP, and every config has exactly one search trial") {
  Site site;
  std::string endpoint;
  Running coordinator = site.start_coordinator(endpoint);
  const Running a = site.start({"worker", "--connect", endpoint, "--backend", "host", "--name", "a"});
  const Running b = site.start({"worker", "--connect", endpoint, "--backend", "host", "--name", "b"});
  wait_until("both have joined",
             [&] { return contains(coordinator.err(), "a joined") && contains(coordinator.err(), "b joined"); });
  const Result submit = site.run({"submit", Toy{.blocks = "\"range(1, 49)\""}.write(site.folder()), "--wait"});
  CHECK(submit.status == 0);
  const std::vector<Row> trials = site.search_trials();
  CHECK(trials.size() == 48);
  CHECK(distinct(trials, "config").size() == 48);
  CHECK(distinct(trials, "status") == std::set<std::string>{"ok"});
  CHECK(distinct(trials, "worker") == std::set<std::string>{"a", "b"});
  CHECK(site.table({"best"}).size() == 1);
  CHECK_CONTAINS(site.run({"status", "--json"}).out, "\"done\"");
}

TEST_CASE("a campaign outlives a killed coordinator and a killed worker") {
  Site site;
  const fs::path campaign = Toy{.blocks = "\"range(1, 41)\""}.write(site.folder());
  CHECK(site.run({"submit", campaign, "--timeout", "200ms"}).status == 1);
  std::string endpoint;
  Running first = site.start_coordinator(endpoint, {"--lease", "3s"});
  Running doomed = site.start({"worker", "--connect", endpoint, "--backend", "host"});
  const Running survivor = site.start({"worker", "--connect", endpoint, "--backend", "host"});
  wait_until("work has begun", [&] { return !site.search_trials().empty(); });
  first.signal(SIGKILL);
  doomed.signal(SIGKILL);
  first.wait();
  const Running second = site.start_coordinator(endpoint, {"--lease", "3s"});
  wait_until("there is a record", [&] { return !site.table({"best"}).empty(); });
  const std::vector<Row> trials = site.search_trials();
  CHECK(trials.size() == 40);
  CHECK(distinct(trials, "config").size() == 40);
}

TEST_CASE("a worker that only measures gets its code from one that only compiles") {
  Site site;
  std::string endpoint;
  const Running coordinator = site.start_coordinator(endpoint);
  const Running compiler = site.start({"worker", "--connect", endpoint, "--backend", "host", "--compile-only"});
  // The same compiler, behind a script that notes what it is given.
  const fs::path script = site.folder() / "noting-c++";
  const fs::path notes = site.folder() / "notes";
  write_file(script, fmt::format("#!/bin/sh\ncase \"$*\" in *-shared*) echo >> '{}';; esac\nexec g++ \"$@\"\n",
                                 notes.string()));
  fs::permissions(script, fs::perms::owner_all);
  site.environment.push_back("TUNEFARM_HOST_CXX=" + script.string());
  const Running measurer =
      site.start({"worker", "--connect", endpoint, "--backend", "host", "--measure-only", "--name", "m"});
  wait_until("it has joined", [&] { return contains(coordinator.err(), "worker m joined"); });
  const std::string at_start = read_file(notes, 1000);
  REQUIRE(site.run({"submit", Toy{}.write(site.folder()), "--timeout", "2m"}).status == 0);
  CHECK(distinct(site.search_trials(), "worker") == std::set<std::string>{"m"});
  CHECK(read_file(notes, 1000) == at_start);
}

TEST_CASE("every built-in solver compiles for gfx90a and gfx1030 with the real hiprtc") {
  Site site;
  check_every_solver_compiles(site, {"gfx90a", "gfx1030"});
}

TEST_CASE("every built-in solver compiles for gfx942 and gfx1100 with ROCm 6") {
  const std::string rocm = environment("TUNEFARM_TEST_ROCM6");
  if (skipped_unless(!rocm.empty(), "TUNEFARM_TEST_ROCM6 does not name a ROCm 6 install")) return;
  Site site;
  site.environment.push_back("ROCM_PATH=" + rocm);
  check_every_solver_compiles(site, {"gfx942", "gfx1100"});
}

TEST_CASE("every built-in solver compiles for sm_90 with NVRTC") {
  if (skipped_unless(fs::exists("/usr/local/cuda/lib64/libnvrtc.so"), "NVRTC is not installed")) return;
  Site site;
  check_every_solver_compiles(site, {"sm_90"});
}

TEST_CASE("a target that the compiler does not know is refused") {
  Site site;
  const Result run =
      site.run({"run", Toy{}.write(site.folder()), "--compile-only", "--backend", "hip", "--target", "gfx777"});
  CHECK(run.status == 2);
  CHECK_CONTAINS(run.err, "gfx777");
}

}  // namespace tunefarm::test
