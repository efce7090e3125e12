#include <cstdlib>

#include "common/base/text.h"
#include "spec/solver/manifest.h"
#include "tests/support/site.h"
#include "tests/support/test.h"
#include "tests/worker/agent/coordinator_double.h"
#include "tests/worker/agent/run_command.h"

namespace tunefarm::test {
namespace {

using namespace std::chrono_literals;
using Settings = std::vector<std::string>;

Outcome run(const CommandPlan& plan, Millis timeout = 2min) { return run_command(plan, timeout); }

// "ok 1.5 reference", or "crashed: LOG".
std::string result_of(const std::string& script, Millis timeout = 2min) {
  const Outcome outcome = run({{"sh", "-c", script}}, timeout);
  if (const auto* bad = std::get_if<Rejection>(&outcome)) return fmt::format("{}: {}", name_of(bad->fault), bad->log);
  const auto& timing = std::get<Timing>(outcome);
  return fmt::format("ok {} {}", timing.samples.at(0).count(), name_of(timing.verification));
}

bool is_alive(std::string_view id) {
  std::error_code gone;
  return !fs::read_symlink(fmt::format("/proc/{}/exe", trim(id)), gone).empty();
}

}  // namespace

TEST_CASE("a command's last line and exit status decide its trial") {
  CHECK(result_of("echo 9 ok; printf '1.5 ok\\r\\n\\n'; echo noise >&2") == "ok 1.5 reference");
  CHECK(result_of("printf '2e-3 unverified'") == "ok 0.002 none");
  CHECK_CONTAINS(result_of("echo wrong y is off"), "wrong_output: the program says: wrong y is off");
  CHECK(result_of("echo no memory >&2; exit 3") == "crashed: the program exited with status 3\nno memory");
  CHECK_CONTAINS(result_of("echo 1 ok; exit 1"), "crashed");
  for (const std::string line : {"", "1.5", "ok", "nan ok", "inf ok", "1,5 ok", "1ms ok", "1 ok too"}) {
    CHECK_CONTAINS(result_of(fmt::format("echo '{}'", line)), "launch_failed: the program's last line");
  }
  for (const std::string time : {"0", "-1", "1e-8", "1e-6", "1e11"}) {
    CHECK_CONTAINS(result_of(fmt::format("echo {} ok", time)), "impossible_time: a run was timed at");
  }
  CHECK(result_of("echo 5e-6 ok") == "ok 5e-06 reference");
  CHECK_CONTAINS(result_of("yes"), "too_much_output");
}

TEST_CASE("a command gets its arguments as they are, in a fresh folder with its files") {
  const CommandPlan plan{{"./bin/show", "a b; $HOME *", ""},
                         {{"bin/show", {"#!/bin/sh\nls; printf '<%s>' \"$@\"; touch litter; exit 1"}}}};
  for (int time = 0; time < 2; ++time) {
    CHECK(std::get<Rejection>(run(plan)).log == "the program exited with status 1\nbin\n<a b; $HOME *><>");
  }
  const std::string log = result_of("pwd; exit 1");
  CHECK_FALSE(fs::exists(log.substr(log.find('/'))));
  CHECK_CONTAINS(message_of([] { run({{"true"}, {{"a/../../b", {}}}}); }), "is not inside its folder");
  CHECK_CONTAINS(message_of([] { run({{"./absent"}}); }), "cannot start ./absent");
}

TEST_CASE("nothing that a command starts outlives it") {
  const ScratchFolder folder;
  const fs::path note = folder.path() / "id";
  const std::string start = fmt::format("sleep 600 & echo $! > '{}'; ", note.string());
  SECTION("it ends") { CHECK(result_of(start + "echo 1 ok") == "ok 1 reference"); }
  SECTION("it hangs") { CHECK_CONTAINS(result_of(start + "wait", 3s), "timed_out"); }
  wait_until("the straggler has ended", [&] { return !is_alive(read_file(note, 99)); });
}

TEST_CASE("a command sees its measurer's device among those that the worker inherited") {
  const auto settings = [](Backend backend, const char* hip, const char* cuda) {
    const std::string old_hip = environment("HIP_VISIBLE_DEVICES");
    const std::string old_cuda = environment("CUDA_VISIBLE_DEVICES");
    const auto set = [](const char* name, const char* value) { *value != 0 ? setenv(name, value, 1) : unsetenv(name); };
    set("HIP_VISIBLE_DEVICES", hip);
    set("CUDA_VISIBLE_DEVICES", cuda);
    Settings result = worker::settings_for_device(backend, 1);
    set("HIP_VISIBLE_DEVICES", old_hip.c_str());
    set("CUDA_VISIBLE_DEVICES", old_cuda.c_str());
    return result;
  };
  CHECK(settings(Backend::cuda, "4,5", "") == Settings{"CUDA_VISIBLE_DEVICES=1"});
  CHECK(settings(Backend::cuda, "", "GPU-a,GPU-b") == Settings{"CUDA_VISIBLE_DEVICES=GPU-b"});
  CHECK(settings(Backend::hip, "4,4,6", "2,3") == Settings{"HIP_VISIBLE_DEVICES=6", "CUDA_VISIBLE_DEVICES=6"});
  CHECK(settings(Backend::hip, "", "2,3") == Settings{"HIP_VISIBLE_DEVICES=3", "CUDA_VISIBLE_DEVICES=3"});
  CHECK(settings(Backend::host, "4,5", "2,3").empty());

  // As Slurm sets them.
  setenv("ROCR_VISIBLE_DEVICES", "2,3", 1);
  CHECK(settings(Backend::hip, "", "2,3") == Settings{"HIP_VISIBLE_DEVICES=1", "CUDA_VISIBLE_DEVICES=1"});
  CHECK(settings(Backend::hip, "1,0", "") == Settings{"HIP_VISIBLE_DEVICES=0", "CUDA_VISIBLE_DEVICES=0"});
  CHECK(settings(Backend::cuda, "", "2,3") == Settings{"CUDA_VISIBLE_DEVICES=3"});
  setenv("CUDA_VISIBLE_DEVICES", "2,3", 1);
  CHECK(worker::executor_command({Backend::hip}, "/").environment.back() == "CUDA_VISIBLE_DEVICES=0,1");
  unsetenv("CUDA_VISIBLE_DEVICES");
  unsetenv("ROCR_VISIBLE_DEVICES");
}

TEST_CASE("only a worker that allows commands runs one, and divides its time by its work") {
  bool allowed = false;
  SECTION("refused") {}
  SECTION("allowed") { allowed = true; }
  const ScratchFolder folder;
  write_file(folder.path() / "echo.toml", R"(format = 1
id = "Echo"
algorithm = "direct"
work = "STEPS"
primitive = { name = "echo", fields = ["n"] }
params = [{ name = "STEPS", values = [4] }]
command = { args = ["echo", "{n}", "ok"] })");
  const Bundle bundle = load_solver(folder.path() / "echo.toml")->bundle;
  const message::Job job{.problem = "echo n=10", .shards = {{SearchId{1}, bundle.hash(), {"4"}}}};
  CoordinatorDouble coordinator;
  coordinator.bundles[bundle.hash()] = bundle;
  coordinator.jobs = {job};
  RunningWorker worker{coordinator, {.allow_commands = allowed}};
  const message::Report ending = coordinator.serve_to_end_of(job);
  CHECK(coordinator.heard<message::Hello>().at(0).runs_commands == allowed);
  if (allowed) {
    CHECK(std::get<Timing>(ending.trials.at(0).outcome).samples == std::vector{Millis{2.5}});
  } else {
    CHECK(ending.end == message::JobEnd::worker_fault);
    CHECK_CONTAINS(ending.reason, "--allow-commands");
  }
  worker.stop();
}

TEST_CASE("whether a time is possible is asked of the whole run, before it is divided by the work") {
  const ScratchFolder folder;
  write_file(folder.path() / "echo.toml", R"(format = 1
id = "Echo"
algorithm = "direct"
work = "1e-8 if EXPONENT == 8 else 1e7"
primitive = { name = "echo", fields = ["n"] }
params = [{ name = "EXPONENT", values = [8, 0] }]
command = { args = ["echo", "1e-{EXPONENT}", "ok"] })");
  const Bundle bundle = load_solver(folder.path() / "echo.toml")->bundle;
  const message::Job job{
      .kind = message::JobKind::finals, .problem = "echo n=1", .shards = {{SearchId{1}, bundle.hash(), {"8", "0"}}}};
  CoordinatorDouble coordinator;
  coordinator.bundles[bundle.hash()] = bundle;
  coordinator.jobs = {job};
  RunningWorker worker{coordinator, {.allow_commands = true}};
  const message::Report ending = coordinator.serve_to_end_of(job);
  CHECK(std::get<Rejection>(ending.trials.at(0).outcome).fault == Fault::impossible_time);
  CHECK(std::get<Timing>(ending.trials.at(1).outcome).samples.at(0) == Millis{1e-7});
  worker.stop();
}

}  // namespace tunefarm::test
