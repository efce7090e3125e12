#include <zlib.h>

#include <set>

#include "common/base/random.h"
#include "tests/support/test.h"
#include "worker/agent/cache.h"
#include "worker/agent/device_lock.h"
#include "worker/agent/policy.h"
#include "worker/agent/site.h"
#include "worker/agent/steps.h"

namespace tunefarm::worker {
namespace {

using namespace std::chrono_literals;
using test::message_of;

const std::atomic<bool> never{false};

// A test double of an executor.
ExecutorProcess shell_double(const std::string& script) { return ExecutorProcess{{{"sh", "-c", script}}}; }

std::string say(const executor::Reply& reply) { return fmt::format("echo '{}'", executor::encode(reply)); }

TEST_CASE("a compiler's crash or hang is a rejection with its last words") {
  // More than a socket holds, so the executor dies while the request is still being written.
  const executor::Compile request{.source = {.text = {std::string(4 << 20, 'x')}}};
  ExecutorProcess crashing = shell_double("echo last words >&2; exit 3");
  CHECK(explain(std::get<Rejection>(compile(crashing, request, 1min, never))) ==
        "compile_failed: the executor exited with status 3\nlast words");
  ExecutorProcess hanging = shell_double("sleep 1000");
  CHECK(std::get<Rejection>(compile(hanging, request, 50ms, never)).fault == Fault::compile_timed_out);
  CHECK_FALSE(hanging.running());
}

TEST_CASE("each sign of life starts the deadline again") {
  ExecutorProcess process = shell_double(fmt::format("for i in $(seq 30); do {}; sleep 0.1; done; {}; sleep 1000",
                                                     say(executor::Alive{}), say(executor::Prepared{7ms})));
  executor::Prepare request;
  CHECK(std::get<executor::Prepared>(prepare(process, request, 2500ms, never)).reference_time == 7ms);
  CHECK(process.running());
}

TEST_CASE("an executor that cannot be trusted is ended") {
  const auto replying = [](const std::string& reply) { return shell_double(reply + "; sleep 1000"); };
  ExecutorProcess troubled = replying(say(executor::Trouble{"out of memory"}));
  CHECK(message_of<Error>([&] { evaluate(troubled, {}, 1min, never); }) == "out of memory");
  CHECK_FALSE(troubled.running());
  ExecutorProcess garbled = replying("echo nonsense");
  CHECK_CONTAINS(explain(std::get<Rejection>(evaluate(garbled, {}, 1min, never))), "reply is damaged");
  for (const Fault fault : {Fault::out_of_bounds, Fault::launch_failed, Fault::wrong_output}) {
    ExecutorProcess process = replying(say(executor::Rejected{{fault}}));
    CHECK(std::get<Rejection>(evaluate(process, {}, 1min, never)).fault == fault);
    CHECK(process.running() == (fault == Fault::wrong_output));
  }
}

TEST_CASE("the cache keeps the most recently used values that fit") {
  constexpr std::size_t capacity = 100;
  Random random{1};
  Cache<std::size_t> cache{capacity};
  std::vector<std::pair<Hash, std::size_t>> model;  // The most recently used first.
  for (int step = 0; step < 2000; ++step) {
    const Hash key{std::to_string(random.below(12))};
    const auto place = std::ranges::find(model, key, &std::pair<Hash, std::size_t>::first);
    if (random.below(2) == 0) {
      const auto found = cache.find(key);
      REQUIRE((found != nullptr) == (place != model.end()));
      if (!found) continue;
      REQUIRE(*found == place->second);
      std::rotate(model.begin(), place, place + 1);
    } else {
      const std::size_t cost = random.below(10) == 0 ? capacity + 1 : random.below(40);
      cache.insert(key, std::make_shared<const std::size_t>(cost), cost);
      if (place != model.end()) model.erase(place);
      if (cost <= capacity) model.insert(model.begin(), {key, cost});
      std::size_t used = 0;
      model.erase(std::ranges::find_if(model, [&](const auto& entry) { return (used += entry.second) > capacity; }),
                  model.end());
    }
  }
}

TEST_CASE("a worker takes the GPUs that no other has, in one lane for each target") {
  const ScratchFolder locks;
  const WorkerOptions options{.backend = {Backend::hip}};
  const executor::Description node{.devices = {{named_target("gfx90a"), "0000:01:00.0"},
                                               {named_target("gfx942"), "GPU-b"},
                                               {named_target("gfx90a"), "a/c"}}};
  std::optional<Descriptor> taken = try_lock_device(locks.path(), "0000:01:00.0");
  REQUIRE(taken);
  {
    const Site site = occupy_site(options, node, locks.path());
    REQUIRE(site.lanes.size() == 2);
    REQUIRE(site.lanes[1].slots.size() == 1);
    CHECK(site.lanes[1].slots[0].position == 2);
    CHECK_CONTAINS(message_of<Error>([&] { occupy_site(options, node, locks.path()); }), "in use by another worker");
    CHECK(occupy_site({.backend = {Backend::hip}, .duty = Duty::compile_only}, node, locks.path()).lanes.size() == 2);
  }
  taken.reset();
  CHECK(occupy_site(options, node, locks.path()).devices().size() == 3);
  for (const auto& file : fs::directory_iterator{locks.path()}) {
    CHECK((file.status().permissions() & fs::perms::others_read) != fs::perms::none);
  }
}

TEST_CASE("the host takes no lock, and targets must suit the worker") {
  const ScratchFolder locks;
  const auto occupy = [&](const WorkerOptions& options, const executor::Description& description) {
    return message_of<Error>([&] { occupy_site(options, description, locks.path()); });
  };
  CHECK(occupy_site({}, {.devices = {{{}, "cpu"}}}, locks.path()).devices().size() == 1);
  CHECK(fs::is_empty(locks.path()));
  CHECK_CONTAINS(occupy({.backend = {Backend::hip}}, {.why_no_devices = "load the driver"}), "load the driver");
  CHECK_CONTAINS(occupy({.backend = {Backend::hip}, .duty = Duty::compile_only}, {}), "name a target");
  CHECK_CONTAINS(occupy({.duty = Duty::compile_only, .targets = {named_target("sm_90")}}, {}), "choose the cuda");
  CHECK_CONTAINS(occupy({.targets = {named_target("sm_90")}}, {}), "only to one that only compiles");
}

TEST_CASE("the number of jobs held follows from duty, devices and cores") {
  const auto most_jobs = [](const WorkerOptions& options, int devices, int cores) {
    std::array loads{Load{.devices = devices}};
    const std::vector all(static_cast<std::size_t>(devices), DeviceInfo{{options.backend.backend}});
    while (has_room(plan_capacity(options, all, cores), loads, 0)) ++loads[0].jobs;
    return loads[0].jobs;
  };
  CHECK(most_jobs({.backend = {Backend::hip}}, 2, 16) == 16);
  CHECK(most_jobs({.backend = {Backend::hip}}, 8, 4) == 9);
  CHECK(most_jobs({.backend = {Backend::hip}, .compilers = 3}, 2, 16) == 5);
  CHECK(most_jobs({.backend = {Backend::hip}, .duty = Duty::measure_only}, 2, 16) == 6);
  CHECK(most_jobs({.backend = {Backend::host}}, 1, 16) == 1);
  CHECK(most_jobs({.backend = {Backend::host}, .duty = Duty::compile_only}, 0, 16) == 16);
  CHECK_THROWS_AS(plan_capacity({.duty = Duty::compile_only, .compilers = 0}, {}, 16), InputError);

  const std::array mixed{Load{.devices = 1, .jobs = 3}, Load{.devices = 1}};
  CHECK_FALSE(has_room({.shared_jobs = 2}, mixed, 0));
  CHECK(has_room({.shared_jobs = 2}, mixed, 1));
}

TEST_CASE("deadlines and waits scale within their bounds") {
  CHECK(run_deadline(SolverKind{}, {}, 1ms, {}) == 5s);
  CHECK(run_deadline(SolverKind{}, {}, 1s, 100ms) == 20s);
  CHECK(run_deadline(SolverKind{}, {}, 1s, 2s) == 40s);
  CHECK(run_deadline(SolverKind{}, 100ms, 1s, 2s) == 100ms);
  CHECK(prepare_deadline({}) == 10min);
  CHECK(prepare_deadline(100ms) == 60s);
  CHECK(prepare_deadline(5s) == 500s);
  CHECK(next_idle_wait(0ms) == 2ms);
  CHECK(next_idle_wait(20ms) == 40ms);
  CHECK(next_idle_wait(160ms) == 250ms);
}

TEST_CASE("a cross-section shows every value of every parameter in a few configs") {
  std::vector<Axis> axes{{"A"}, {"B"}, {"C"}};
  for (Axis& axis : axes) {
    for (std::int64_t value = 0; value < 12; ++value) axis.values.emplace_back(value);
  }
  const std::vector<Config> configs = cross_section({axes, {}, {}});
  CHECK(configs.size() <= 36);
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    std::set<std::string> shown;
    for (const Config& config : configs) shown.insert(serialize({config[axis]}));
    CHECK(shown.size() == 12);
  }
}

TEST_CASE("a time sheet gives each moment to one kind of work, as the average device saw it") {
  using enum TimeSheet::Work;
  const Clock::time_point start{1h};
  TimeSheet sheet{2, start};
  sheet.change(compiling, 1, start + 1s);
  sheet.change(measuring, 1, start + 3s);
  sheet.change(compiling, -1, start + 7s);
  sheet.add_running(5s);
  sheet.change(measuring, -1, start + 9s);
  CHECK(sheet.use().text() == "4000 2500 500 2000\n");
  CHECK(TimeUse::parse(sheet.use().text() + "0 500 500 0\n").text() == "2000 1500 500 1000\n");
}

TEST_CASE("busy time is a share of the span from the first measurement to the last") {
  BusyTime busy;
  CHECK(busy.describe() == "busy 0.0% of 0.0 s");
  const Clock::time_point start{1h};
  busy.add(start, start + 1s);
  busy.add(start + 2s, start + 4s);
  CHECK(busy.describe() == "busy 75.0% of 4.0 s");
}

TEST_CASE("waiting reports of a job are joined, but not with one of failure") {
  const message::Lease one{JobId{1}};
  Outbox outbox;
  outbox.post(message::Report{.lease = one, .trials = {{.config = "a"}}});
  outbox.post(message::Report{.lease = {JobId{2}}, .trials = {{.config = "b"}}});
  outbox.post(message::Report{.lease = one, .trials = {{.config = "c"}}});
  outbox.post(message::Report{.lease = one, .end = message::JobEnd::worker_fault});
  REQUIRE(outbox.size() == 3);
  const auto first = std::get<message::Report>(outbox.take()->request);
  REQUIRE(first.trials.size() == 2);
  CHECK(first.trials[1].config == "c");
  CHECK(first.end == message::JobEnd::not_yet);
}

TEST_CASE("a closing report that joins a waiting one loses nothing") {
  Outbox outbox;
  outbox.post(message::Report{.trials = {{.config = "a"}}});
  outbox.post(message::Report{.trials = {{.config = "b"}},
                              .compiled = {{.config = "c"}},
                              .end = message::JobEnd::done,
                              .probes = {{.config = "d"}}});
  REQUIRE(outbox.size() == 1);
  const auto joined = std::get<message::Report>(outbox.take()->request);
  CHECK(joined.trials.at(0).config + joined.trials.at(1).config + joined.compiled.at(0).config +
            joined.probes.at(0).config ==
        "abcd");
  CHECK(joined.end == message::JobEnd::done);
}

TEST_CASE("the host passes its self-test") {
  CHECK(self_test({Backend::host}, 0) > 0ms);
  CHECK_CONTAINS(message_of<Error>([] { self_test({Backend::host}, 1); }), "there is no host device 1");
}

TEST_CASE("a target that hiprtc does not know is refused") {
  const BackendChoice hip{Backend::hip};
  std::string compiler;
  const std::string why = message_of<Error>([&] { compiler = describe(hip).toolchain.compiler; });
  if (test::skipped_unless(!compiler.empty(), why)) return;
  CHECK_NOTHROW(check_compiles_for(hip, named_target("gfx90a")));
  CHECK_CONTAINS(message_of<InputError>([&] { check_compiles_for(hip, named_target("gfx777")); }),
                 fmt::format("this compiler ({}) does not know the target gfx777", compiler));
}

TEST_CASE("a recording is read plain or gzipped, and a bad one is refused with its line") {
  const ScratchFolder folder;
  const std::string good = "A,status,time_ms,compile_ms\r\n1,ok,2,3\r\n";
  const fs::path plain = folder.path() / "conv_v1.2.csv";
  const fs::path zipped = folder.path() / "conv_v1.2.csv.gz";
  write_file(plain, good);
  gzFile file = gzopen(zipped.c_str(), "wb");
  REQUIRE(gzputs(file, good.c_str()) > 0);
  REQUIRE(gzclose(file) == Z_OK);
  const executor::Description description = describe({Backend::replay, zipped});
  CHECK(description.devices.at(0).target.arch == "conv_v1.2");
  CHECK(description.toolchain == describe({Backend::replay, plain}).toolchain);

  const auto refusal = [](const fs::path& path, const std::string& text) {
    write_file(path, text);
    return message_of<InputError>([&] { describe({Backend::replay, path}); });
  };
  CHECK_CONTAINS(refusal(plain, "A,time\n"), ".csv:1: the first line must name");
  CHECK_CONTAINS(refusal(plain, good + "2,ok,fast,3\n"), ".csv:3: time_ms is 'fast'");
  CHECK_CONTAINS(refusal(plain, good + "2,fine,1,3\n"), ".csv:3: status is 'fine'");
  CHECK_CONTAINS(refusal(plain, good + "2,ok,1\n"), ".csv:3: it has 3 fields");
  CHECK_CONTAINS(refusal(plain, good + "1,ok,5,3\n"), ".csv:3: line 2 has the same config");
  CHECK_CONTAINS(refusal(zipped, read_file(zipped, 1000).substr(0, 30)), "unexpected end of file");
}

}  // namespace
}  // namespace tunefarm::worker
