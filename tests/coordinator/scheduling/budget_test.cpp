#include <cmath>
#include <set>
#include <thread>

#include "client/input.h"
#include "coordinator/scheduling/advice.h"
#include "coordinator/store/quarantine.h"
#include "tests/coordinator/scheduling/test_farm.h"
#include "tests/support/test.h"

namespace tunefarm::test {
namespace {

// 1,600 configs.
Toy plane(const std::string& settings, const std::string& problems = R"(["twice n=256"])") {
  Toy toy{.blocks = "\"range(8, 48)\"", .flaws = "\"range(40)\""};
  toy.problems = problems;
  toy.settings = settings;
  return toy;
}

// The best is 30,10.
Outcome bowl(const std::string& config) {
  const double a = std::stod(config) - 30;
  const double b = std::stod(config.substr(config.find(',') + 1)) - 10;
  return TestFarm::took(1 + std::hypot(a, b));
}

std::map<std::string, int> trials_by_problem(TestFarm& farm) {
  std::map<std::string, int> counts;
  for (const store::StoredTrial& trial : farm.trials()) ++counts[trial.problem];
  return counts;
}

}  // namespace

TEST_CASE("a model's search finds the best in few configs, with jobs out and across restarts") {
  TestFarm farm;
  farm.submit(plane("strategy = 'model'\nmax_configs = 60"));
  farm.restart(2);
  farm.join("a");
  std::vector<message::Job> held;
  std::size_t most_held = 0;
  for (int step = 1; farm.read(store::get_progress).state == store::CampaignState::running; ++step) {
    REQUIRE(step < 20000);
    if (const auto job = held.size() < 2 ? farm.claim("a") : std::nullopt) {
      held.push_back(*job);
      most_held = std::max(most_held, held.size());
    } else if (!held.empty() && (held.size() == 2 || step % 20 == 0)) {
      farm.send("a", TestFarm::results("a", held[0], bowl));
      if (number_of(held[0].lease.job) % 5 == 0) {
        farm.restart(2);
        farm.join("a");
      }
      held.erase(held.begin());
    } else {
      std::this_thread::sleep_for(Millis{10});
    }
  }
  CHECK(most_held == 2);
  std::set<std::string> configs;
  for (const store::StoredTrial& trial : farm.trials()) configs.insert(trial.config);
  CHECK(farm.trials().size() == 60);
  CHECK(configs.size() == 60);
  CHECK(farm.trials()[0].config == "8,0");
  CHECK(farm.records().at(0).record.time < Millis{2.5});
}

TEST_CASE("a model starts from what a similar shape found, and measures it itself") {
  TestFarm farm;
  farm.join("a");
  farm.submit(plane("strategy = 'model'\nmax_configs = 48"));
  farm.work("a", bowl);
  const std::string best = farm.records().at(0).record.config;
  farm.submit(plane("strategy = 'model'\nmax_configs = 4", R"(["twice n=512"])"));
  farm.work("a", bowl);
  CHECK(farm.records().at(0).record.time < Millis{4});
  CHECK(std::ranges::count(farm.trials(), best, &store::StoredTrial::config) == 1);
  CHECK(std::ranges::count(farm.trials(), true, &store::StoredTrial::reused) == 0);
}

TEST_CASE("a longer search starts with all that a shorter one had, also what that one reused") {
  TestFarm farm;
  farm.join("a");
  Toy toy = plane("strategy = 'model'\nmax_configs = 12");
  farm.submit(toy);
  farm.work("a", bowl);
  toy.blocks = "\"range(8, 49)\"";
  farm.submit(toy);
  farm.work("a", bowl);
  const std::vector<store::StoredTrial> shorter = farm.trials();
  REQUIRE(std::ranges::count(shorter, true, &store::StoredTrial::reused) > 1);
  toy.settings = "strategy = 'model'\nmax_configs = 20";
  farm.submit(toy);
  farm.work("a", bowl);
  const std::vector<store::StoredTrial> longer = farm.trials();
  CHECK(longer.size() == 20);
  for (const store::StoredTrial& each : shorter)
    CHECK(std::ranges::count(longer, each.id, &store::StoredTrial::id) == 1);
}

TEST_CASE("a model tries all of a small space, and waits when too much is out") {
  TestFarm farm;
  farm.join("a");
  farm.submit({.settings = "strategy = 'model'"});
  farm.work("a");
  CHECK(farm.trials().size() == 4);
  farm.submit(plane("strategy = 'model'"));
  std::size_t out = 0;
  while (const auto job = farm.claim("a")) out += job->shards[0].configs.size();
  CHECK(out >= 24);
  CHECK(out <= 44);
}

TEST_CASE("a search stops when more is unlikely to pay, unless told not to") {
  TestFarm farm;
  farm.join("a");
  const TestFarm::Times flat = [](auto&) { return TestFarm::took(5); };
  farm.submit(plane("strategy = 'model'"));
  farm.work("a", flat);
  CHECK(farm.read(store::get_progress).early_stops == "1 converged");
  const std::size_t tried = farm.trials().size();
  CHECK(tried < 400);
  farm.submit(plane(fmt::format("strategy = 'model'\nstop_early = false\nmax_configs = {}", tried + 16)));
  farm.work("a", flat);
  CHECK(farm.trials().size() == tried + 16);
}

TEST_CASE("a solver far behind another is dropped, and still gets a record") {
  TestFarm farm;
  farm.join("a");
  const ScratchFolder folder;
  Campaign campaign = client::InputOptions{.input = plane("max_configs = 40").write(folder.path())}.load();
  std::string manifest = read_file(folder.path() / "twice.toml", 1 << 20);
  write_file(folder.path() / "slow.toml", manifest.replace(manifest.find("Twice"), 5, "Weary") + "\n");
  write_file(folder.path() / "both.toml", "solvers = ['twice.toml', 'slow.toml']\nproblems = ['twice n=256']");
  campaign.solvers = client::InputOptions{.input = folder.path() / "both.toml"}.load().solvers;
  // Other source, so that neither reuses the other's trials.
  campaign.solvers[0] =
      client::InputOptions{.input = Toy{.blocks = "[8, 9]", .epilogue = ";"}.write(folder.path())}.load().solvers[0];
  farm.enqueue(campaign);
  while (const auto job = farm.claim("a")) {
    message::Report report = TestFarm::results("a", *job);
    for (message::Trial& trial : report.trials) trial.outcome = TestFarm::took(trial.search == SearchId{1} ? 1 : 20);
    farm.send("a", report);
  }
  CHECK(farm.read(store::get_progress).early_stops == "1 behind");
  CHECK(std::ranges::count(farm.trials(), "Weary", &store::StoredTrial::solver) == 24);
  CHECK(farm.records().size() == 2);
}

TEST_CASE("a budget first gives every problem a record, then goes where it saves most") {
  for (const std::string strategy : {"model", "random"}) {
    CAPTURE(strategy);
    TestFarm farm;
    farm.join("a");
    const ScratchFolder folder;
    const Toy toy = plane(fmt::format("strategy = '{}'\nbudget = '80s'", strategy),
                          R"(["twice n=100", "twice n=200", "twice n=300"])");
    Campaign campaign = client::InputOptions{.input = toy.write(folder.path())}.load();
    campaign.problems[0].weight = 1;
    campaign.problems[1].weight = 100000;
    campaign.problems[2].weight = 10000;
    farm.enqueue(campaign);
    for (int i = 0; i < 3; ++i) {
      const message::Job job = farm.claim("a").value();
      CHECK(job.kind == message::JobKind::finals);
      farm.send("a", TestFarm::results("a", job, bowl));
    }
    CHECK(farm.records().size() == 3);
    farm.work("a", bowl);
    auto counts = trials_by_problem(farm);
    CHECK(counts["twice n=100"] == 0);
    CHECK(counts["twice n=200"] > counts["twice n=300"]);
    CHECK(counts["twice n=300"] > 0);
    CHECK(farm.read(store::get_progress).spent.count() == Approx(80'000).epsilon(0.1));
    CHECK(farm.read(store::get_progress).state == store::CampaignState::done);
    REQUIRE(farm.records().size() == 3);
    CHECK(farm.records()[0].record.config == "8,0");
    CHECK(farm.records()[1].record.time < Millis{8});
  }
}

TEST_CASE("a problem whose default fails gets a record even when the budget is gone") {
  TestFarm farm;
  farm.join("a");
  farm.submit(plane("budget = '1ms'"));
  farm.work("a", [](const std::string& config) { return config == "8,0" ? Rejection{Fault::crashed} : bowl(config); });
  CHECK(farm.records().size() == 1);
  CHECK(farm.trials().size() == 2);
  CHECK(farm.read(store::get_progress).state == store::CampaignState::done);
}

TEST_CASE("a problem where nothing passes leaves the budget to the others") {
  TestFarm farm;
  farm.join("a");
  farm.submit(plane("budget = '100s'", R"(["twice n=100", "twice n=200"])"));
  while (const auto job = farm.claim("a")) {
    farm.send("a", TestFarm::results("a", *job, [&](const std::string& config) {
                return job->problem == "twice n=100" ? Rejection{Fault::crashed} : bowl(config);
              }));
  }
  CHECK(trials_by_problem(farm)["twice n=100"] < 32 + 5);  // To the end of the job that passes 32.
  CHECK(trials_by_problem(farm)["twice n=200"] >= 56);
}

TEST_CASE("a budget covers the finals and the jobs that are out, however many workers there are") {
  Random random{22};
  for (int round = 0; round < 6; ++round) {
    const auto seconds = 60 + random.below(200);
    const std::size_t count = 1 + random.below(12);
    CAPTURE(seconds, count);
    TestFarm farm;
    farm.submit(
        plane(fmt::format("strategy = 'random'\nbudget = '{}s'", seconds), R"(["twice n=100", "twice n=200"])"));
    for (std::size_t worker = 0; worker < count; ++worker) farm.join(std::to_string(worker));
    for (bool is_busy = true; std::exchange(is_busy, false);) {
      std::map<std::string, message::Job> out;
      for (std::size_t worker = 0; worker < count; ++worker) {
        if (const auto job = farm.claim(std::to_string(worker))) out.emplace(std::to_string(worker), *job);
      }
      for (const auto& [worker, job] : out) farm.send(worker, TestFarm::results(worker, job, bowl));
      is_busy = !out.empty();
    }
    farm.tick();
    const store::Progress progress = farm.read(store::get_progress);
    CHECK(progress.state == store::CampaignState::done);
    CHECK(progress.spent.count() == Approx(1000.0 * static_cast<double>(seconds)).epsilon(0.1));
  }
}

TEST_CASE("a deadline leaves time for the finals, and then ends the campaign with what is confirmed") {
  TestFarm farm;
  farm.join("a");
  farm.submit(plane("strategy = 'random'\ndeadline = '100s'", R"(["twice n=100", "twice n=200"])"));
  const auto work = [&](int jobs) {
    for (std::optional<message::Job> job; jobs-- > 0 && (job = farm.claim("a"));) {
      const message::Report report = TestFarm::results("a", *job, bowl);
      farm.execute(fmt::format("UPDATE campaign SET submitted_at = submitted_at - interval '{} s'",
                               std::ranges::count(report.trials, false, &message::Trial::anchor)));
      farm.send("a", report);
    }
    farm.tick();
  };
  SECTION("all goes to plan") {
    work(1000);
    CHECK(farm.read(store::get_progress).spent.count() == Approx(88'000).epsilon(0.08));
    CHECK(farm.read(store::get_progress).early_stops == "2 deadline");
    for (const auto& each : farm.records()) CHECK(each.record.config != "8,0");
  }
  SECTION("a worker is late") {
    work(4);
    const message::Job late = farm.claim("a").value();
    farm.execute("UPDATE campaign SET submitted_at = now() - interval '100 s'");
    farm.tick();
    CHECK(farm.send("a", TestFarm::results("a", late, bowl)) == message::Verdict::stale);
  }
  SECTION("it is paused") {
    work(4);
    farm.steer(store::CampaignCommand::pause);
    farm.execute("UPDATE campaign SET submitted_at = now() - interval '100 s'");
    farm.tick();
  }
  CHECK(farm.read(store::get_progress).state == store::CampaignState::done);
  CHECK(farm.records().size() == 2);
}

TEST_CASE("what the finals leave of a budget goes back to the searches") {
  TestFarm farm;
  farm.join("a");
  farm.submit(plane("strategy = 'random'\nbudget = '100s'", R"(["twice n=100", "twice n=200"])"));
  // The first pass compiles, so it takes far longer than later finals.
  const Millis first_pass{GENERATE(12'000, 30'000)};
  for (int i = 0; i < 2; ++i) {
    message::Report report = TestFarm::results("a", farm.claim("a").value(), bowl);
    report.trials.at(0).spent = first_pass;
    farm.send("a", report);
  }
  farm.work("a", bowl);
  const store::Progress progress = farm.read(store::get_progress);
  CHECK(progress.state == store::CampaignState::done);
  CHECK(progress.early_stops == "2 budget");
  CHECK(progress.spent.count() == Approx(100'000).epsilon(0.08));
  for (const store::StoredTrial& trial : farm.trials()) {
    const auto record = farm.records().at(trial.problem == "twice n=100" ? 0 : 1).record;
    CHECK(record.time <= std::get<Timing>(bowl(trial.config)).samples[0]);
  }
}

TEST_CASE("when a tight budget's one leader is rejected in the finals, the next gets its turn") {
  TestFarm farm;
  farm.join("a");
  farm.submit(plane("strategy = 'random'\nbudget = '30s'"));
  std::size_t most_rejected = 0;
  SECTION("one is wrong") { most_rejected = 1; }
  SECTION("all are wrong") { most_rejected = SIZE_MAX; }
  std::size_t rejected = 0;
  while (const auto job = farm.claim("a")) {
    const bool is_finals = job->kind == message::JobKind::finals;
    if (farm.trials().size() > 16) farm.execute("UPDATE campaign SET spent_ms = budget_ms");
    farm.send("a", TestFarm::results("a", *job, [&](const std::string& config) -> Outcome {
                if (!is_finals || config == "8,0" || rejected == most_rejected) return bowl(config);
                ++rejected;
                return Rejection{Fault::wrong_output};
              }));
  }
  CHECK(rejected == std::min<std::size_t>(most_rejected, 3));
  CHECK((farm.records().at(0).record.config == "8,0") == (most_rejected > 1));
}

TEST_CASE("after the deadline, a retry is refused and a voided record is explained") {
  TestFarm farm;
  farm.join("a");
  farm.submit({.settings = "deadline = '100s'"});
  farm.work("a");
  farm.execute("UPDATE campaign SET submitted_at = now() - interval '100 s'");
  sql::Transaction tx{farm.connection};
  for (const store::VoidedWork& voided : store::quarantine(tx, {WorkerId{1}, "it lied"})) store::reopen(tx, voided);
  tx.commit();
  farm.tick();
  CHECK_CONTAINS(farm.failures().at(0).reason, "a quarantine voided its record");
  CHECK_THROWS_WITH(farm.steer(store::CampaignCommand::retry),
                    "cannot retry campaign 1: its deadline has passed; submit it again, which reuses its trials");
}

TEST_CASE("a campaign that no worker serves fails at its deadline") {
  TestFarm farm;
  farm.submit(plane("deadline = '100s'"));
  farm.tick();
  CHECK(farm.read(store::get_progress).state == store::CampaignState::running);
  farm.execute("UPDATE campaign SET submitted_at = now() - interval '100 s'");
  farm.tick();
  CHECK(farm.read(store::get_progress).state == store::CampaignState::failed);
}

TEST_CASE("a model that thinks for long is passed over, and holds up no other") {
  ModelThreads model_threads{2};
  std::promise<void> release;
  const std::future<void> released = release.get_future();
  const auto make = [] { return std::make_unique<Model>(Space{{{"a", {1, 2}}}, {}, {}}, 0); };
  Advisor slow{[&] {
    released.wait();
    return make();
  }};
  Advisor quick{make};
  slow.ask(model_threads, {.count = 1});
  quick.ask(model_threads, {.count = 1});
  while (!quick.take_answer()) std::this_thread::sleep_for(Millis{5});
  while (!slow.is_slow()) std::this_thread::sleep_for(Millis{5});
  CHECK_FALSE(slow.take_answer());
  release.set_value();
  while (slow.is_slow()) std::this_thread::sleep_for(Millis{5});
  CHECK(slow.take_answer().value().configs.size() == 1);
}

TEST_CASE("many workers do not wait for a model that is late, unless configs are rationed") {
  const bool is_rationed = GENERATE(false, true);
  TestFarm farm;
  farm.submit(plane(fmt::format("strategy = 'model'\n{}", is_rationed ? "max_configs = 500" : "")));
  farm.join("a");
  farm.tick();
  // The scheduler's parts by themselves, so that the one model thread can be kept busy.
  ModelThreads model_threads{1};
  std::promise<Advice> release;
  model_threads.run([released = release.get_future().share()] { return released.get(); });
  sql::Transaction tx{farm.connection};
  ReadCache reads{tx, std::nullopt};
  Cache cache;
  Roster roster;
  const Context context{tx, reads, cache, roster, model_threads};
  ActiveSearch& search = context.search(SearchId{1});
  CHECK(search.proposer.propose(1).size() == 1);  // The default.
  CHECK_FALSE(refill_proposer(context, search, 4, 2));
  while (!search.advisor.is_slow()) std::this_thread::sleep_for(Millis{5});
  CHECK(is_held_up(search, 2));
  CHECK(is_held_up(search, 16) == is_rationed);
  CHECK(refill_proposer(context, search, 4, 16) != is_rationed);
  CHECK(search.proposer.propose(4).size() == (is_rationed ? 0 : 4));

  release.set_value({});
  while (search.advisor.is_slow()) std::this_thread::sleep_for(Millis{5});
  CHECK(refill_proposer(context, search, 4, 16));
  CHECK(search.advisor.has_request());  // For the next job.
}

TEST_CASE("a higher priority goes first, and equal ones share") {
  TestFarm farm;
  farm.join("a");
  farm.submit(plane("", R"(["twice n=100"])"));
  farm.submit(plane("", R"(["twice n=200"])"));
  const auto served = [&](int jobs, bool report) {
    std::map<std::string, int> counts;
    for (int i = 0; i < jobs; ++i) {
      const message::Job job = farm.claim("a").value();
      ++counts[job.problem];
      if (report) farm.send("a", TestFarm::results("a", job, bowl));
    }
    return counts;
  };
  CHECK(served(8, true)["twice n=200"] == 4);
  CHECK(served(8, false)["twice n=200"] == 4);
  farm.submit(plane("priority = 1", R"(["twice n=300"])"));
  CHECK(served(12, false)["twice n=300"] == 12);
}

}  // namespace tunefarm::test
