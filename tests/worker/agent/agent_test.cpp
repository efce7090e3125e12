#include "worker/agent/agent.h"

#include <fcntl.h>

#include <list>

#include "spec/solver/manifest.h"
#include "tests/support/test.h"
#include "tests/worker/agent/coordinator_double.h"

namespace tunefarm::test {
namespace {

using namespace std::chrono_literals;
using message::JobEnd;
using message::JobKind;
using worker::Duty;

constexpr std::string_view manifest = R"toml(format = 1
id = "Twice"
algorithm = "direct"

[primitive]
name = "twice"
fields = ["n"]
tensors.x = { type = "fp32", size = "n" }
tensors.y = { type = "fp32", size = "n", role = "output" }
reference = { file = "reference.hip", name = "plain", block = [1], grid = ["n"], args = ["x", "y"] }

[[params]]
name = "MODE"
values = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]

[[kernels]]
file = "twice.hip"
name = "twice"
block = ["4096 if MODE == 8 else 1"]
grid = ["n // 0 if MODE == 9 else n"]
args = ["x", "y"]
)toml";

// Modes 0, 1 and 2 are good.
const std::string crashes = "3", hangs = "4", does_not_compile = "5", floods = "6", is_wrong = "7", too_wide = "8",
                  has_no_grid = "9", unrecorded = "10";

constexpr std::string_view kernel = R"(extern "C" __global__ void twice(const float* x, float* y) {
#if MODE == 3
  __builtin_trap();
#elif MODE == 4
  for (volatile int forever = 1; forever;) {}
#elif MODE == 5
#error this mode is broken
#elif MODE == 6
  for (volatile int forever = 1; forever;) __builtin_printf("%1000d\n", 1);
#endif
  y[blockIdx.x] = (MODE == 7 ? 3.0f : 2.0f) * x[blockIdx.x];
}
)";

constexpr std::string_view good_reference = "y[blockIdx.x] = x[blockIdx.x] + x[blockIdx.x];";

// Mode 4 takes an hour, so a job that reaches it ends only if the worker drops it.
constexpr std::string_view recording = R"(MODE,status,time_ms,compile_ms
0,ok,1.5,1
1,ok,2.5,1
2,ok,0.5,1
3,runtime_failed,,1
4,ok,3600000,1
5,compile_failed,,1
)";

struct Farm {
  explicit Farm(std::string_view reference = good_reference, std::string_view source = kernel) {
    write_file(folder.path() / "twice.toml", manifest);
    write_file(folder.path() / "twice.hip", source);
    write_file(folder.path() / "reference.hip",
               fmt::format("extern \"C\" __global__ void plain(const float* x, float* y) {{ {} }}\n", reference));
    write_file(folder.path() / "space.csv", recording);
    const Bundle bundle = load_solver(folder.path() / "twice.toml")->bundle;
    solver = bundle.hash();
    coordinator.bundles[solver] = bundle;
  }

  // It may be changed until the coordinator next serves.
  message::Job& offer(std::vector<std::string> configs, JobKind kind = JobKind::benchmark) {
    return coordinator.jobs.emplace_back(message::Job{.lease = {JobId{++jobs}, Attempt{1}},
                                                      .kind = kind,
                                                      .problem = "twice n=8",
                                                      .shards = {{SearchId{7}, solver, std::move(configs)}},
                                                      .run_timeout = 2h,
                                                      .compile_timeout = 2min});
  }

  message::Report finish(message::Job job) {
    last = std::move(job);
    return coordinator.serve_to_end_of(last);
  }

  [[nodiscard]] worker::WorkerOptions replay(Duty duty = Duty::both) const {
    return {.backend = {Backend::replay, folder.path() / "space.csv"}, .duty = duty, .compilers = 1};
  }

  // These are of the job that was last finished.
  const message::Trial& trial(const std::string& config) { return coordinator.trials.at(last.lease).at(config); }
  std::string status(const std::string& config) {
    const auto* rejection = std::get_if<Rejection>(&trial(config).outcome);
    return rejection ? fmt::format("{}: {}", name_of(rejection->fault), rejection->log) : "ok";
  }
  const Timing& timing(const std::string& config) { return std::get<Timing>(trial(config).outcome); }

  ScratchFolder folder;
  CoordinatorDouble coordinator;
  Hash solver;
  std::int64_t jobs = 0;
  message::Job last;
};

const worker::WorkerOptions host{.backend = {Backend::host}};

TEST_CASE("bad configs are rejected for their own reasons and the job goes on") {
  Farm farm;
  RunningWorker worker{farm.coordinator, host};
  CHECK(farm.finish(farm.offer({"0", crashes, floods, is_wrong, too_wide, has_no_grid, "1"})).end == JobEnd::done);
  CHECK(farm.status("0") == "ok");
  CHECK(farm.timing("0").samples.size() == 5);
  CHECK(farm.timing("0").verification == Verification::reference);
  CHECK(farm.trial("0").device == farm.coordinator.heard<message::Hello>().at(0).devices.at(0).uid);
  CHECK_CONTAINS(farm.status(crashes), "crashed: the executor was killed by signal");
  CHECK_CONTAINS(farm.status(floods), "too_much_output");
  CHECK(std::get<Rejection>(farm.trial(floods).outcome).log.size() <= longest_log);
  CHECK_CONTAINS(farm.status(is_wrong), "wrong_output");
  CHECK_CONTAINS(farm.status(too_wide), "cannot_launch: twice: a block of 4096x1x1");
  CHECK(farm.trial(too_wide).device.empty());
  CHECK_FALSE(farm.trial(too_wide).build);
  CHECK_CONTAINS(farm.status(has_no_grid), "cannot_launch");
  CHECK(farm.status("1") == "ok");
  // The five configs that could launch, and the reference.
  CHECK(farm.coordinator.builds.size() == 6);
  worker.stop();
}

TEST_CASE("a config that hangs is timed out and the next is measured") {
  Farm farm;
  RunningWorker worker{farm.coordinator, host};
  farm.offer({hangs, "0"}).run_timeout = 3s;
  CHECK(farm.finish(farm.coordinator.jobs.back()).end == JobEnd::done);
  CHECK_CONTAINS(farm.status(hangs), "timed_out: it was still running after");
  CHECK(farm.status("0") == "ok");
  worker.stop();
}

TEST_CASE("a compile error rejects that config alone") {
  Farm farm;
  RunningWorker worker{farm.coordinator, host};
  farm.finish(farm.offer({"0", does_not_compile}));
  CHECK(farm.status("0") == "ok");
  CHECK_CONTAINS(farm.status(does_not_compile), "compile_failed");
  CHECK_CONTAINS(farm.status(does_not_compile), "this mode is broken");
  worker.stop();
}

TEST_CASE("a reference that does not compile makes the job impossible, but compile rejections are kept") {
  Farm farm{"no_such_function();"};
  RunningWorker worker{farm.coordinator, host};
  const message::Report ending = farm.finish(farm.offer({does_not_compile}));
  CHECK(ending.end == JobEnd::impossible);
  CHECK_CONTAINS(ending.reason, "no_such_function");
  CHECK_CONTAINS(farm.status(does_not_compile), "this mode is broken");
  worker.stop();
}

TEST_CASE("a reference that crashes makes the job impossible and blames no config") {
  Farm farm{"__builtin_trap();"};
  RunningWorker worker{farm.coordinator, host};
  const message::Report ending = farm.finish(farm.offer({"0"}));
  CHECK(ending.end == JobEnd::impossible);
  CHECK_CONTAINS(ending.reason, "the reference was rejected with crashed");
  CHECK(farm.coordinator.trials.empty());
  worker.stop();
}

TEST_CASE("finals report every candidate of every shard once, with the samples of all rounds") {
  Farm farm;
  RunningWorker worker{farm.coordinator, host};
  farm.offer({"0", is_wrong, too_wide}, JobKind::finals).shards.push_back({SearchId{8}, farm.solver, {"1"}});
  const message::Report ending = farm.finish(farm.coordinator.jobs.back());
  CHECK(ending.end == JobEnd::done);
  CHECK(ending.trials.size() == 4);
  CHECK(farm.timing("0").samples.size() >= 6);
  CHECK(farm.timing("1").samples.size() >= 6);
  CHECK(farm.trial("1").search == SearchId{8});
  CHECK_CONTAINS(farm.status(is_wrong), "wrong_output");
  // The shards' references are the same program, and are compiled once.
  CHECK(farm.coordinator.heard<message::FetchBuilds>().at(0).keys.size() == 4);
  worker.stop();
}

TEST_CASE("finals that are out of time probe only the configs that may become a record") {
  Farm farm;
  RunningWorker worker{farm.coordinator, host};
  const auto probed = [&](Millis allowance) {
    message::Job& job = farm.offer({"0", "1", "2"}, JobKind::finals);
    job.shards[0].probes = job.shards[0].configs;
    job.allowance = allowance;
    return farm.finish(job).probes.size();
  };
  CHECK(probed(Millis{0}) == 1);
  CHECK(probed(std::chrono::hours{1}) == 3);
  worker.stop();
}

TEST_CASE("a job times its anchor first, and once only where that is one of its configs") {
  Farm farm;
  RunningWorker worker{farm.coordinator, host};
  farm.offer({"0"}).shards[0].anchor = {"1"};
  farm.finish(farm.coordinator.jobs.back());
  CHECK(farm.trial("1").anchor);
  CHECK(farm.timing("1").samples.size() == 5);
  CHECK_FALSE(farm.trial("0").anchor);
  farm.offer({"0", "2"}).shards[0].anchor = {"2"};
  farm.finish(farm.coordinator.jobs.back());
  CHECK_FALSE(farm.trial("2").anchor);
  worker.stop();
}

TEST_CASE("a config is not blamed for the damage of the one before it, nor for a kill from outside") {
  // The environment outlives a module, but not the executor.
  Farm farm{good_reference, R"(
extern "C" int setenv(const char*, const char*, int) noexcept;
extern "C" char* getenv(const char*) noexcept;
extern "C" int raise(int) noexcept;
extern "C" __global__ void twice(const float* x, float* y) {
  if (MODE == 0) setenv("DAMAGED", "1", 1);
  if (MODE == 1 && getenv("DAMAGED")) __builtin_trap();
  if (MODE == 2) raise(9);
  y[blockIdx.x] = 2 * x[blockIdx.x];
})"};
  RunningWorker worker{farm.coordinator, host};
  farm.finish(farm.offer({"0", "1"}));
  CHECK(farm.status("0") == "ok");
  CHECK(farm.status("1") == "ok");
  const message::Report ending = farm.finish(farm.offer({"2"}));
  CHECK(ending.end == JobEnd::worker_fault);
  CHECK_CONTAINS(ending.reason, "out of memory");
  CHECK_FALSE(farm.coordinator.trials.contains(farm.last.lease));
  worker.stop();
}

TEST_CASE("what one worker compiled, another fetches and measures") {
  Farm farm;
  RunningWorker compiler{farm.coordinator, {.backend = {Backend::host}, .duty = Duty::compile_only}};
  const message::Report ending = farm.finish(farm.offer({"0", "1"}, JobKind::compile));
  compiler.stop();
  CHECK(ending.compiled.size() == 2);
  CHECK(farm.coordinator.trials.empty());
  CHECK(farm.coordinator.builds.size() == 3);
  CHECK(farm.coordinator.heard<message::Hello>().at(0).devices.empty());
  CHECK(farm.coordinator.heard<message::Claim>().at(0).wish == message::Wish::compile);

  farm.coordinator.requests.clear();
  RunningWorker measurer{farm.coordinator, {.backend = {Backend::host}, .duty = Duty::measure_only}};
  farm.offer({"0", "1"}).shards[0].best = Millis{1e-9};
  farm.finish(farm.coordinator.jobs.back());
  CHECK(farm.coordinator.heard<message::Claim>().back().wish == message::Wish::measure_compiled);
  CHECK(farm.coordinator.heard<message::StoreObject>().empty());
  CHECK(farm.trial("0").build == ending.compiled[0].build);
  CHECK(farm.timing("1").samples.size() == 1);  // Far behind the best.
  measurer.stop();
}

TEST_CASE("configs that differ only in a macro that the code never reads share one compile") {
  Farm farm{good_reference, R"(extern "C" __global__ void twice(const float* x, float* y) {
    y[blockIdx.x] = 2 * x[blockIdx.x];  // Whatever MODE is.
  })"};
  JobKind kind{};
  SECTION("to be measured") { kind = JobKind::benchmark; }
  SECTION("compiled ahead") { kind = JobKind::compile; }
  RunningWorker worker{farm.coordinator, host};
  CHECK(farm.finish(farm.offer({"0", "1"}, kind)).end == JobEnd::done);
  const message::Report ending = farm.finish(farm.offer({"2"}, kind));
  if (kind == JobKind::compile) CHECK(ending.compiled.at(0).spent == Millis{0});
  farm.finish(farm.offer({"0", "1", "2"}));
  CHECK(farm.status("2") == "ok");
  CHECK(farm.trial("0").build != farm.trial("2").build);
  // Each config keeps its own key. The other two are of what was compiled, and of the reference.
  CHECK(farm.coordinator.builds.size() == 5);
  CHECK(farm.coordinator.objects.size() == 2);
  worker.stop();
}

TEST_CASE("a program that two jobs want at the same moment is compiled once") {
  Farm farm;
  worker::WorkerOptions options{.backend = {Backend::host}, .duty = Duty::compile_only, .compilers = 2};
  std::list<RunningWorker> workers;
  SECTION("in one worker") {}
  SECTION("in two with one spool folder") {
    options.compilers = 1;
    options.spool = farm.folder.path() / "spool";
    workers.emplace_back(farm.coordinator, options);
  }
  workers.emplace_back(farm.coordinator, options);
  farm.coordinator.serve_until([&] { return farm.coordinator.heard<message::Hello>().size() == workers.size(); });
  for (const char* problem : {"twice n=8", "twice n=16"})
    farm.offer({"0", "1", "2", is_wrong, unrecorded}, JobKind::compile).problem = problem;
  farm.coordinator.serve_until([&] { return farm.coordinator.endings.size() == 2; });
  for (const auto& [lease, ending] : farm.coordinator.endings) CHECK(ending.compiled.size() == 5);
  CHECK(farm.coordinator.heard<message::StoreObject>().size() == 6);
  for (RunningWorker& worker : workers) worker.stop();
}

TEST_CASE("a build whose lock is never released is compiled all the same") {
  Farm farm;
  worker::WorkerOptions options = farm.replay();
  options.spool = farm.folder.path() / "spool";
  fs::create_directory(*options.spool);
  const Descriptor frozen{*options.spool / "builds.lock", O_RDWR | O_CREAT};
  const struct flock every_build{.l_type = F_WRLCK};
  REQUIRE(fcntl(frozen.get(), F_OFD_SETLK, &every_build) == 0);
  RunningWorker worker{farm.coordinator, options};
  farm.offer({"0"}).compile_timeout = 2s;
  farm.finish(farm.coordinator.jobs.back());
  CHECK(farm.status("0") == "ok");
  worker.stop();
}

TEST_CASE("a program that has twice failed to compile is not compiled for other problems") {
  Farm farm;
  RunningWorker worker{farm.coordinator, host};
  for (const int n : {8, 16, 32}) {
    farm.offer({"0", does_not_compile}).problem = fmt::format("twice n={}", n);
    farm.finish(farm.coordinator.jobs.back());
    CHECK_CONTAINS(farm.status(does_not_compile), "this mode is broken");
    CHECK((farm.trial(does_not_compile).spent == Millis{0}) == (n == 32));
  }
  worker.stop();
}

TEST_CASE("the replay back end gives recorded times and failures") {
  Farm farm;
  RunningWorker worker{farm.coordinator, farm.replay()};
  farm.finish(farm.offer({"0", crashes, does_not_compile, unrecorded, "1"}));
  CHECK(farm.timing("0").samples == std::vector{Millis{1.5}});
  CHECK(farm.timing("1").verification == Verification::none);
  CHECK_CONTAINS(farm.status(crashes), "launch_failed");
  CHECK_CONTAINS(farm.status(does_not_compile), "compile_failed");
  CHECK_CONTAINS(farm.status(unrecorded), "the recording space has no row for MODE=10");
  worker.stop();
}

TEST_CASE("code objects come from memory while they fit there, then from the store, then from the compiler") {
  Farm farm;
  worker::WorkerOptions options = farm.replay();
  std::size_t compiles = 0;
  bool fetches = true;
  std::function<void(Bytes&)> alter = [](Bytes&) {};
  SECTION("they fit") { fetches = false; }
  SECTION("they do not fit") { options.cache_bytes = 1; }
  SECTION("the store's copies are of something else") {
    options.cache_bytes = 1;
    alter = [](Bytes& object) { object = compress({"another object"}); };
    compiles = 1;
  }
  RunningWorker worker{farm.coordinator, options};
  farm.finish(farm.offer({"0"}));
  farm.coordinator.requests.clear();
  for (auto& [hash, object] : farm.coordinator.objects) alter(object);
  farm.finish(farm.offer({"0"}));
  CHECK(farm.status("0") == "ok");
  CHECK(farm.coordinator.heard<message::FetchObject>().empty() == !fetches);
  CHECK(farm.coordinator.heard<message::StoreObject>().size() == compiles);
  CHECK(farm.coordinator.heard<message::FetchSolver>().empty());
  worker.stop();
}

TEST_CASE("a config that uses scratch memory is left for later only when the job says so") {
  Farm farm;
  worker::WorkerOptions options = farm.replay();
  options.cache_bytes = 0;
  RunningWorker worker{farm.coordinator, options};
  farm.finish(farm.offer({"0", "1", "2"}));
  farm.coordinator.builds.at(*farm.trial("1").build).kernels[0].resources.scratch_bytes = 64;
  farm.coordinator.builds.at(*farm.trial("2").build).kernels[0].resources.shared_bytes = 1 << 30;

  farm.offer({"0", "1", "2"}).defer_scratch = true;
  const message::Report ending = farm.finish(farm.coordinator.jobs.back());
  REQUIRE(ending.compiled.size() == 1);
  CHECK(ending.compiled[0].config == "1");
  CHECK(ending.compiled[0].uses_scratch);
  CHECK_FALSE(farm.coordinator.trials.at(ending.lease).contains("1"));
  CHECK_CONTAINS(farm.status("2"), "bytes of shared memory are over");

  farm.finish(farm.offer({"1"}));
  CHECK(farm.status("1") == "ok");
  worker.stop();
}

TEST_CASE("a solver that does not match its hash is the worker's fault") {
  Farm farm;
  farm.coordinator.bundles[farm.solver].files.begin()->second.data += ' ';
  RunningWorker worker{farm.coordinator, farm.replay()};
  const message::Report ending = farm.finish(farm.offer({"0"}));
  CHECK(ending.end == JobEnd::worker_fault);
  CHECK_CONTAINS(ending.reason, "does not match its hash");
  worker.stop();
}

TEST_CASE("a request is sent again when its reply is lost or answers an older one") {
  Farm farm;
  std::optional<std::uint64_t> spoiled;
  bool lose = false;
  SECTION("lost") { lose = true; }
  SECTION("old") {}
  farm.coordinator.network = [&](const message::Request& request, message::Reply& reply) {
    if (spoiled || !std::holds_alternative<message::FetchSolver>(request.body)) return true;
    spoiled = request.serial;
    reply = {request.serial - 1, message::Refusal{"this was for the request before"}};
    return !lose;
  };
  RunningWorker worker{farm.coordinator, farm.replay()};
  CHECK(farm.finish(farm.offer({"0"})).end == JobEnd::done);
  CHECK(std::ranges::count(farm.coordinator.requests, *spoiled, &message::Request::serial) >= 2);
  worker.stop();
}

TEST_CASE("a restarted coordinator is greeted again and gets the report that it never took") {
  Farm farm;
  RunningWorker worker{farm.coordinator, farm.replay()};
  const message::Job job = farm.offer({"0", "1", "2"});
  farm.coordinator.network = [](const message::Request& request, message::Reply& /*reply*/) {
    return !std::holds_alternative<message::Report>(request.body);
  };
  farm.coordinator.serve_until([&] { return !farm.coordinator.trials.empty(); });
  farm.coordinator.trials.clear();
  farm.coordinator.endings.clear();
  farm.coordinator.requests.clear();
  farm.coordinator.network = [](const auto&, auto&) { return true; };
  farm.coordinator.restart();
  CHECK(farm.finish(job).end == JobEnd::done);
  CHECK(farm.coordinator.trials.at(job.lease).size() == 3);
  CHECK_FALSE(farm.coordinator.heard<message::Hello>().empty());
  worker.stop();
}

TEST_CASE("a job that is no longer the worker's is dropped in the middle of a run") {
  Farm farm;
  RunningWorker worker{farm.coordinator, farm.replay()};
  const message::Job endless = farm.offer({"0", hangs});
  SECTION("a heartbeat finds its lease lost") {
    farm.coordinator.serve_until([&] { return !farm.coordinator.trials.empty(); });
    farm.coordinator.lost.insert(endless.lease);
  }
  SECTION("a receipt says that it is stale") { farm.coordinator.stale.insert(endless.lease); }
  CHECK(farm.finish(farm.offer({"1"})).end == JobEnd::done);
  worker.stop();
  CHECK_FALSE(farm.coordinator.endings.contains(endless.lease));
}

TEST_CASE("a worker holds one job for each device and compiler, and hands them back when it stops") {
  Farm farm;
  RunningWorker worker{farm.coordinator, farm.replay()};
  const message::Job first = farm.offer({"0", hangs});
  const message::Job second = farm.offer({hangs});
  farm.offer({"1"});
  farm.coordinator.serve_until([&] {
    const auto heartbeats = farm.coordinator.heard<message::Heartbeat>();
    return !farm.coordinator.trials.empty() && heartbeats.size() > 4 && heartbeats.back().leases.size() == 2;
  });
  CHECK(farm.coordinator.jobs.size() == 1);
  SECTION("the coordinator is there") {
    worker.stop();
    CHECK(farm.coordinator.endings.at(first.lease).end == JobEnd::handed_back);
    CHECK(farm.coordinator.endings.at(second.lease).end == JobEnd::handed_back);
    CHECK(farm.coordinator.trials.at(first.lease).size() == 1);
    CHECK(std::holds_alternative<message::Goodbye>(farm.coordinator.requests.back().body));
  }
  SECTION("the coordinator is silent") { CHECK_NOTHROW(worker.stop_unanswered()); }
}

TEST_CASE("a refused hello and a bad endpoint end the worker") {
  Farm farm;
  farm.coordinator.refuse_hello = "the toolchain is too old";
  RunningWorker worker{farm.coordinator, farm.replay()};
  CHECK_CONTAINS(message_of<Error>([&] { worker.serve_until_it_ends(); }),
                 "refuses this worker: the toolchain is too old");
  CHECK_CONTAINS(message_of<InputError>([] { worker::run_worker({.endpoints = {"nonsense"}}); }),
                 "'nonsense' is not an endpoint");
}

}  // namespace
}  // namespace tunefarm::test
