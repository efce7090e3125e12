#include <cmath>
#include <set>
#include <thread>

#include "client/input.h"
#include "coordinator/store/builds.h"
#include "tests/coordinator/scheduling/test_farm.h"
#include "tests/support/test.h"

namespace tunefarm::test {
namespace {

using namespace message;
using store::CampaignState;

const Toy wide{.blocks = "\"range(8, 48)\""};

std::set<std::string> configs_of(const std::vector<store::StoredTrial>& trials) {
  std::set<std::string> configs;
  for (const store::StoredTrial& trial : trials) configs.insert(trial.config);
  return configs;
}

Report compiled(const Job& job, const std::string& with_scratch = "") {
  Report report{.lease = job.lease, .end = JobEnd::done};
  for (const std::string& config : job.shards[0].configs) {
    report.compiled.push_back({job.shards[0].search, config, hash_of(config), config == with_scratch});
  }
  return report;
}

}  // namespace

TEST_CASE("a result that arrives after reassignment is refused, and a repeat stores nothing") {
  TestFarm farm;
  farm.submit(wide);
  farm.join("a");
  farm.join("b");
  const Job first = farm.claim("a").value();
  Report partial = TestFarm::results("a", first);
  partial.trials.resize(1);
  partial.end = JobEnd::not_yet;
  CHECK(farm.send("a", partial) == Verdict::accepted);
  CHECK(farm.send("a", partial) == Verdict::accepted);
  CHECK(farm.send("b", TestFarm::results("b", first)) == Verdict::stale);

  farm.expire_leases();
  const Job second = farm.claim("a").value();
  CHECK(second.lease.job == first.lease.job);
  CHECK(second.shards[0].configs.size() == first.shards[0].configs.size() - 1);
  CHECK(farm.send("a", TestFarm::results("a", first)) == Verdict::stale);
  CHECK(std::get<Lost>(farm.ask("a", Heartbeat{{first.lease, second.lease}})).leases == std::vector{first.lease});
  CHECK(farm.trials().size() == 1);

  CHECK(farm.send("a", TestFarm::results("a", second)) == Verdict::accepted);
  CHECK(farm.send("a", TestFarm::results("a", second)) == Verdict::accepted);
  CHECK(farm.trials().size() == first.shards[0].configs.size());
  CHECK(farm.read(store::get_progress).passed == std::ssize(first.shards[0].configs));
}

TEST_CASE("an invalid report stores nothing") {
  const std::vector<std::function<void(Report&)>> flaws{
      [](Report& r) { r.trials[0].outcome = TestFarm::took(0); },
      [](Report& r) { r.trials[0].outcome = TestFarm::took(-1); },
      [](Report& r) { r.trials[0].outcome = TestFarm::took(std::nan("")); },
      [](Report& r) { r.trials[0].outcome = TestFarm::took(HUGE_VAL); },
      [](Report& r) { r.trials[0].outcome = Timing{}; },
      [](Report& r) { std::get<Timing>(r.trials[0].outcome).rounds = {1, 1}; },
      [](Report& r) { std::get<Timing>(r.trials[0].outcome).rounds = {2, -1}; },
      [](Report& r) { std::get<Timing>(r.trials[0].outcome).rounds = {0, 1}; },
      [](Report& r) { r.trials[0].config = "7,0"; },
      [](Report& r) { r.trials[0].config = "47,0"; },
      [](Report& r) { r.trials[0].config = "8,0'); DROP TABLE trial; --"; },
      [](Report& r) { r.trials[0].search = SearchId{999}; },
      [](Report& r) { r.trials[0].device = "another"; },
      [](Report& r) { r.trials.push_back(r.trials[0]); },
      [](Report& r) { r.trials.pop_back(); }};
  TestFarm farm;
  farm.join("a");
  for (const auto& spoil : flaws) {
    farm.submit(wide);
    Report report = TestFarm::results("a", farm.claim("a").value());
    spoil(report);
    CHECK(farm.send("a", report) == Verdict::invalid);
    farm.steer(store::CampaignCommand::cancel);
  }
  CHECK(sql::Transaction{farm.connection}.one<int>("SELECT count(*) FROM trial") == 0);
}

TEST_CASE("whatever workers and the coordinator do, each config gets exactly one search trial") {
  TestFarm farm;
  const std::vector<std::string> workers{"a", "b", "c"};
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    CAPTURE(seed);
    Toy toy = wide;
    toy.problems = fmt::format("[\"twice n={}\"]", 100 + seed);
    toy.settings = fmt::format("seed = {}", seed);
    farm.submit(toy);
    Random random{seed};
    std::vector<std::pair<std::string, Job>> held;
    int lapses = 0;
    for (int step = 0; farm.read(store::get_progress).state == CampaignState::running; ++step) {
      REQUIRE(step < 2000);
      if (step == 0 || random.below(12) == 0) {
        farm.restart();
        CHECK(std::holds_alternative<Stranger>(farm.ask("a", Heartbeat{})));
        for (const std::string& worker : workers) farm.join(worker);
      }
      if (lapses < 4 && random.below(8) == 0) {
        ++lapses;
        farm.expire_leases();
      }
      const std::string& worker = workers[random.below(3)];
      if (const auto job = farm.claim(worker)) held.emplace_back(worker, *job);
      if (held.empty()) continue;
      // A job stays in the list, so its reports are repeated and arrive late.
      const auto& [holder, job] = held[held.size() - 1 - random.below(held.size())];
      Report report = TestFarm::results(holder, job);
      if (job.kind != JobKind::finals && random.below(2) == 0) {
        report.trials.resize(random.below(report.trials.size() + 1));
        report.end = random.below(2) == 0 ? JobEnd::not_yet : JobEnd::handed_back;
      }
      REQUIRE(farm.send(holder, report) != Verdict::invalid);
    }
    CHECK(farm.trials().size() == 40);
    CHECK(configs_of(farm.trials()).size() == 40);
    CHECK(farm.records().at(0).record.config == "8,0");
  }
}

TEST_CASE("finals decide the record, not the search") {
  TestFarm farm;
  farm.submit({.blocks = "[64, 8, 16, 24, 32, 40]"});
  farm.join("a");
  std::optional<Job> job;
  while ((job = farm.claim("a"))->kind != JobKind::finals) farm.send("a", TestFarm::results("a", *job));
  CHECK(job->shards[0].configs == std::vector<std::string>{"8,0", "16,0", "24,0", "64,0"});
  farm.send("a", TestFarm::results("a", *job, [](const std::string& config) -> Outcome {
              if (config == "8,0") return Rejection{Fault::wrong_output, "a race"};
              return TestFarm::took(config == "24,0" ? 5 : 50);
            }));
  const Record record = farm.records().at(0).record;
  CHECK(record.config == "24,0");
  CHECK(record.time == Millis{5});
  CHECK(record.default_config == "64,0");
  CHECK(record.default_time == Millis{50});
}

TEST_CASE("a record's default time is from the rounds that both ran") {
  TestFarm farm;
  farm.submit({.blocks = "[64, 8]"});
  farm.join("a");
  // The device is twice as slow in the two rounds that the default runs.
  farm.work("a", [](const std::string& config) {
    if (config == "64,0") return Timing{.samples = {Millis{60}, Millis{60}}, .rounds = {1, 1}};
    return Timing{.samples = {Millis{20}, Millis{20}, Millis{10}, Millis{10}, Millis{10}}, .rounds = {1, 1, 3}};
  });
  const store::StoredRecord stored = farm.records().at(0);
  CHECK(stored.record.time == Millis{10});
  CHECK(stored.record.default_time == Millis{30});
  CHECK(stored.speed_up_margin > 0);
  CHECK(stored.speed_up_margin < 0.2);
}

TEST_CASE("when every finalist is rejected, the next leaders get their turn") {
  TestFarm farm;
  farm.submit({});
  farm.join("a");
  std::map<std::string, int> runs;
  farm.work("a", [&](const std::string& config) -> Outcome {
    if (++runs[config] > 1 && config != "64,0") return Rejection{Fault::wrong_output, ""};
    return TestFarm::by_block(config);
  });
  CHECK(farm.records().at(0).record.config == "64,0");
}

TEST_CASE("a search in which every config fails is failed, and the others go on") {
  TestFarm farm;
  farm.submit({.problems = R"(["twice n=100", "twice n=4", "twice n=200"])"});
  farm.join("a");
  const std::string log{"a \"log\" with {braces}, a \\ and a \0 byte", 39};
  while (const std::optional<Job> job = farm.claim("a")) {
    farm.send("a", TestFarm::results("a", *job, [&](const std::string& config) {
                return job->problem == "twice n=100" ? Rejection{Fault::crashed, log} : TestFarm::by_block(config);
              }));
  }
  CHECK(farm.read(store::get_progress).state == CampaignState::failed);
  CHECK(farm.records().at(0).record.problem == "twice n=200");
  const std::vector<store::CampaignFailure> campaign_failures = farm.failures();
  REQUIRE(campaign_failures.size() == 2);
  CHECK(campaign_failures[0].reason == "every config failed: 4 crashed");
  CHECK(campaign_failures[0].first_log == "a \"log\" with {braces}, a \\ and a   byte");
  CHECK_FALSE(campaign_failures[1].solver);
  CHECK_CONTAINS(campaign_failures[1].reason, "n >= 8");
}

TEST_CASE("one sick worker cannot fail a search while another is well") {
  TestFarm farm;
  farm.submit({});
  farm.join("sick");
  farm.join("well");
  const auto fail_everything = [&](const std::string& worker) {
    while (const auto job = farm.claim(worker))
      farm.send(worker, {.lease = job->lease, .end = JobEnd::worker_fault, .reason = "no disk"});
  };
  fail_everything("sick");
  farm.ask("sick", Goodbye{});
  farm.work("well");
  farm.join("sick");
  CHECK(farm.records().size() == 1);

  farm.submit({.problems = R"(["twice n=99"])"});
  for (const char* worker : {"sick", "well", "sick"}) fail_everything(worker);
  CHECK_CONTAINS(farm.failures().at(0).reason, "no disk");
}

TEST_CASE("many broken workers cost a job no attempts while another is sound, and are rested") {
  TestFarm farm;
  farm.submit({.blocks = "[8]"});
  farm.join("well");
  const auto fail_one = [&](const std::string& worker) {
    farm.send(worker, {.lease = farm.claim(worker).value().lease, .end = JobEnd::worker_fault, .reason = "no disk"});
  };
  for (int i = 0; i < 12; ++i) {
    farm.join(fmt::format("broken{}", i));
    fail_one(fmt::format("broken{}", i));
  }
  farm.submit({.problems = R"(["twice n=99"])"});
  fail_one("broken0");
  CHECK_FALSE(farm.claim("broken0"));
  farm.work("well");
  sql::Transaction tx{farm.connection};
  CHECK(tx.one<int>("SELECT sum(failures) FROM job") == 0);
  CHECK(tx.one<int>("SELECT sum(passed) FROM search") == 5);
  CHECK(store::live_workers(tx).at(1).faults == 2);
}

TEST_CASE("finals that missed a newer record are held again, and cannot replace it with a slower config") {
  TestFarm farm;
  farm.join("slow");
  farm.join("quick");
  const CampaignId narrow = farm.submit({.blocks = "[64, 8]", .settings = "max_configs = 1"});
  farm.send("slow", TestFarm::results("slow", farm.claim("slow").value()));
  const Job finals = farm.claim("quick").value();
  farm.submit({.blocks = "[64, 8]"});
  farm.work_in_turn({{"slow", TestFarm::by_block}, {"quick", TestFarm::by_block}});
  CHECK(farm.send("quick", TestFarm::results("quick", finals)) == Verdict::accepted);
  farm.work("slow");
  farm.campaign = narrow;
  CHECK(farm.records().at(0).record.config == "8,0");
}

TEST_CASE("a cluster leaves the broken-off campaign of a run alone") {
  TestFarm farm;
  const ScratchFolder folder;
  {
    sql::Transaction tx{farm.connection};
    store::add_campaign(tx, client::InputOptions{.input = Toy{}.write(folder.path())}.load(), hash_of("a run"));
    tx.commit();
  }
  farm.join("a");
  CHECK_FALSE(farm.claim("a"));
}

TEST_CASE("budgets end a search") {
  TestFarm farm;
  farm.join("a");
  Toy toy = wide;
  SECTION("by count") {
    toy.settings = "max_configs = 11";
    farm.submit(toy);
    farm.work("a");
    CHECK(farm.trials().size() == 11);
  }
  SECTION("by time") {
    toy.settings = "max_time = \"10s\"";
    farm.submit(toy);
    farm.work("a");
    CHECK(farm.trials().size() == 13);  // Jobs of eight trials and of five, at a second each.
  }
  CHECK(farm.records().size() == 1);
  CHECK(farm.read(store::get_progress).state == CampaignState::done);
}

TEST_CASE("widening a space keeps what is known, but other source, toolchain or timing does not") {
  TestFarm farm;
  farm.join("a");
  farm.submit({});
  farm.work("a");
  const auto reused = [&](const Toy& toy, const std::string& worker) {
    farm.submit(toy);
    farm.work(worker);
    CHECK(farm.records().size() == 1);
    return std::ranges::count(farm.trials(), true, &store::StoredTrial::reused);
  };
  CHECK(reused({.blocks = "[8, 16, 32, 64, 128]"}, "a") == 4);
  CHECK(farm.trials().size() == 5);
  CHECK(reused({}, "a") == 4);
  CHECK(reused({.epilogue = "y[i] += 0;"}, "a") == 0);
  CHECK(reused({.settings = "timing = \"warm\""}, "a") == 0);
  farm.ask("a", Goodbye{});
  farm.join("b", true, "cc 2");
  CHECK(reused({}, "b") == 0);
}

TEST_CASE("a campaign waits for a worker with its target") {
  TestFarm farm;
  farm.submit({.settings = R"(targets = ["gfx942"])"});
  farm.join("a");
  CHECK_FALSE(farm.claim("a"));
  CHECK(farm.read(store::get_progress).waiting_for == "gfx942");
  farm.target.arch = "gfx942:sramecc+";
  farm.join("b");
  CHECK(farm.claim("b"));
  CHECK_FALSE(farm.claim("a"));
}

TEST_CASE("compile workers feed devices of the same compiler, a bounded way ahead, scratch users last") {
  TestFarm farm;
  farm.submit({.blocks = "\"range(8, 308)\""});
  farm.join("gpu");
  farm.join("cc", false);
  farm.join("other cc", false, "cc 2");
  CHECK_FALSE(farm.claim("gpu", Wish::measure_compiled));
  CHECK_FALSE(farm.claim("other cc", Wish::compile));
  const auto compile_ahead = [&] {
    int jobs = 0;
    for (; const auto job = farm.claim("cc", Wish::compile); ++jobs) farm.send("cc", compiled(*job, "9,0"));
    return jobs;
  };
  CHECK(compile_ahead() == 32);
  while (const auto job = farm.claim("gpu", Wish::measure_compiled)) {
    farm.send("gpu", TestFarm::results("gpu", *job));
    compile_ahead();
  }
  const std::vector<store::StoredTrial> trials = farm.trials();
  REQUIRE(trials.size() == 300);
  CHECK(trials.back().config == "9,0");
  CHECK(farm.records().size() == 1);
}

TEST_CASE("a device finishes the job of a compile worker that has gone") {
  TestFarm farm;
  farm.submit({});
  farm.join("gpu");
  farm.join("cc", false);
  REQUIRE(farm.claim("cc", Wish::compile));
  farm.ask("cc", Goodbye{});
  farm.work("gpu");
  CHECK(farm.trials().size() == 4);
}

TEST_CASE("a compile-only campaign measures nothing") {
  TestFarm farm;
  farm.submit({.settings = R"(targets = ["gfx90a"])"}, true);
  farm.join("gpu");
  farm.join("cc", false);
  CHECK_FALSE(farm.claim("gpu"));
  CHECK(farm.read(store::get_progress).awaited() == "a --compile-only worker for gfx90a");
  CHECK_FALSE(farm.claim("cc", Wish::compile));  // The claim is how the coordinator learns what it compiles for.
  while (const auto job = farm.claim("cc", Wish::compile)) farm.send("cc", compiled(*job));
  CHECK(farm.read(store::get_progress).state == CampaignState::done);
  CHECK(farm.read(store::compiled_configs).size() == 4);
  CHECK(farm.trials().empty());
}

TEST_CASE("random searches try their configs in one order unless their code differs") {
  TestFarm farm;
  Toy toy{.flaws = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]",
          .problems = R"(["twice n=256", "twice n=512"])",
          .settings = "max_configs = 8"};
  SECTION("the code does not read the size") {}
  SECTION("it does") { toy.epilogue = "static_assert(SIZE > 0);"; }
  const fs::path campaign = toy.write(farm.folder());
  const fs::path manifest = farm.folder() / "twice.toml";
  write_file(manifest, "macros.SIZE = 'n'" + read_file(manifest, 1 << 20));
  Campaign loaded = client::InputOptions{.input = campaign}.load();
  loaded.settings.strategy = Strategy::random;
  farm.enqueue(loaded);
  farm.join("a");
  farm.work("a");
  std::set<std::string> configs;
  for (const store::StoredTrial& trial : farm.trials()) configs.insert(trial.config);
  CHECK((configs.size() == 8) == toy.epilogue.empty());
}

TEST_CASE("code objects are checked, stored once, and pruned unless a record needs them") {
  TestFarm farm;
  farm.submit({});
  farm.join("a");
  const auto upload = [](const std::string& config) {
    const Bytes object{std::string{"\0\xFF", 2} + config};
    return StoreObject{compress(object), {{hash_of(config), hash_of(object.data), {{"k", {.registers = 7}}}}}};
  };
  StoreObject forged = upload("8,0");
  forged.compressed = compress({"other"});
  CHECK(std::holds_alternative<Refusal>(farm.ask("a", forged)));
  for (const char* config : {"8,0", "16,0", "8,0"}) CHECK(std::holds_alternative<Done>(farm.ask("a", upload(config))));
  while (const auto job = farm.claim("a")) {
    Report report = TestFarm::results("a", *job);
    for (Trial& trial : report.trials) trial.build = hash_of(trial.config);
    farm.send("a", report);
  }
  CHECK(farm.trials().at(0).resources.value().registers == 7);
  {
    sql::Transaction tx{farm.connection};
    CHECK(store::prune_objects(tx, std::chrono::hours{1}).objects == 0);
    CHECK(store::prune_objects(tx, Millis{0}).objects == 1);
    tx.commit();
  }
  const auto builds = std::get<Builds>(farm.ask("a", FetchBuilds{{hash_of("8,0"), hash_of("16,0")}})).builds;
  REQUIRE(builds.size() == 1);
  CHECK(std::get<CodeObject>(farm.ask("a", FetchObject{builds[0].object})).compressed == upload("8,0").compressed);
}

TEST_CASE("a store has one coordinator, migrates once under contention, and refuses an older program") {
  TestFarm farm;
  sql::Connection second{farm.url};
  CHECK_FALSE(store::try_lock_coordinator(second));
  const auto execute = [&](std::string_view statements) {
    sql::Transaction tx{second};
    tx.script(statements);
    tx.commit();
  };
  execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
  std::array<std::string, 4> errors;
  {
    std::vector<std::jthread> starters;
    for (std::string& error : errors) {
      starters.emplace_back([&] {
        error = message_of([&] {
          sql::Connection own{farm.url};
          store::migrate(own);
        });
      });
    }
  }
  for (const std::string& error : errors) CHECK(error == "(nothing was thrown)");
  execute("INSERT INTO migration (version) VALUES (9999)");
  CHECK_CONTAINS(message_of<InputError>([&] { store::migrate(second); }), "use a newer tunefarm");
}

}  // namespace tunefarm::test
