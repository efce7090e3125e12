#include "search/scheduling.h"

#include "client/input.h"
#include "coordinator/store/schema.h"
#include "coordinator/store/steering.h"
#include "tests/coordinator/scheduling/test_farm.h"
#include "tests/support/test.h"

namespace tunefarm::test {
namespace {

using namespace message;
using namespace std::chrono_literals;

Costs costing(Millis each, std::int64_t trials, Millis anchor = 0ms) {
  return {.trials = {trials, static_cast<double>(trials) * each}, .anchors = {1, anchor}};
}

std::size_t size_of_job(const Job& job) { return job.shards.at(0).configs.size(); }

Report first_trials(const std::string& worker, const Job& job, std::size_t count) {
  Report report = TestFarm::results(worker, job);
  std::erase_if(report.trials, [](const Trial& trial) { return trial.anchor; });
  report.trials.resize(count);
  report.end = JobEnd::not_yet;
  return report;
}

// Returns a survey's first search job, if a worker with the farm's time left gets it.
std::optional<Job> start_miopen(TestFarm& farm, std::optional<Millis> max_time) {
  const ScratchFolder folder;
  write_file(folder.path() / "log", "MIOpenDriver conv -n 1 -c 8 -H 8 -W 8 -k 8 -y 3 -x 3 -F 1\n");
  Campaign campaign = client::InputOptions{.input = folder.path() / "log"}.load();
  campaign.settings.max_time = max_time;
  campaign.settings.max_configs.reset();
  farm.target.backend = Backend::miopen;
  farm.enqueue(campaign);
  farm.join("a");
  const Job survey = farm.claim("a").value();
  farm.send(
      "a",
      {.lease = survey.lease, .end = JobEnd::done, .survey = Survey{{.offers = {{"Conv", "Direct", "1", Millis{1}}}}}});
  return farm.claim("a");
}

}  // namespace

TEST_CASE("a job is about five seconds of work") {
  CHECK(full_job_size({}) == 8);
  CHECK(full_job_size(costing(250ms, 1000)) == 20);
  CHECK(full_job_size(costing(1ms, 1000)) == 64);
  CHECK(full_job_size(costing(1ms, 12)) == 12);
  CHECK(full_job_size(costing(1min, 1000)) == 1);
  CHECK(full_job_size(costing(1min, 1000, 1min)) == 4);
  CHECK(full_job_size({.trials = {100, 100ms}, .compiles = {100, 250s}}) == 2);
}

TEST_CASE("as many configs as fit in a worker's time do fit, and one more does not") {
  Random random{1};
  for (int i = 0; i < 1000; ++i) {
    const Costs costs =
        i % 10 == 0 ? Costs{} : costing(Millis{1e4 * random.uniform()}, 5, Millis{1e3 * random.uniform()});
    const Millis left{1e5 * random.uniform()};
    const std::size_t count = configs_within(left, costs);
    if (count > 0) CHECK(time_for_configs(count, costs) <= left);
    CHECK(time_for_configs(count + 1, costs) > left);
  }
}

TEST_CASE("MIOpen's search needs the time of its limit, or a guess that grows when it is outlasted") {
  CHECK(time_for_library_search({.time = 8h}, {}) == 10h + 1min);
  CHECK(time_for_library_search({}, {}) == 2h);
  CHECK(time_for_library_search({}, 4h) == 6h);
  CHECK(time_for_library_search({.configs = 12}, {}) == 3min);
  CHECK(time_for_library_search({12, 4min}, 1h) == 6min);
}

TEST_CASE("jobs of quick configs grow, and a worker near its end gets only what it can finish") {
  TestFarm farm;
  farm.submit({.blocks = "\"range(8, 508)\""});
  farm.join("a");
  std::vector<std::size_t> sizes;
  for (int i = 0; i < 5; ++i) {
    const Job job = farm.claim("a").value();
    Report report = TestFarm::results("a", job);
    for (Trial& trial : report.trials) trial.spent = 100ms;
    farm.send("a", report);
    sizes.push_back(size_of_job(job));
  }
  CHECK(sizes == std::vector<std::size_t>{8, 8, 16, 32, 50});
  farm.restart();
  farm.join("a");
  farm.send("a", {.lease = farm.claim("a").value().lease, .end = JobEnd::handed_back});
  farm.time_left = 900ms;
  CHECK(size_of_job(farm.claim("a").value()) == 3);  // Cut from the job that was handed back.
  farm.time_left = 300ms;
  CHECK_FALSE(farm.claim("a"));
  farm.time_left.reset();
  farm.expire_leases();
  farm.work("a");
  CHECK(farm.trials().size() == 500);
}

TEST_CASE("MIOpen's search waits for a worker with time for it, and the status says so") {
  TestFarm farm;
  farm.time_left = 1h;
  SECTION("it has a limit that fits") { CHECK(start_miopen(farm, 10min)); }
  SECTION("it has none") {
    CHECK_FALSE(start_miopen(farm, {}));
    CHECK_CONTAINS(farm.read(store::get_progress).awaited(), "with 2 h 00 min left");
    farm.join("b");
    farm.time_left = 3h;
    const Job job = farm.claim("b").value();
    CHECK(farm.read(store::get_progress).awaited().empty());
    farm.execute("UPDATE job SET leased_at = now() - interval '3 h'");
    farm.send("b", {.lease = job.lease, .end = JobEnd::handed_back});
    CHECK_FALSE(farm.claim("b"));
    CHECK_CONTAINS(farm.read(store::get_progress).awaited(), "with 4 h 30 min left");
  }
}

TEST_CASE("retry runs MIOpen's search again if it broke off or was set aside") {
  TestFarm farm;
  std::optional<Job> job = start_miopen(farm, {});
  const auto answer = [&](const MiopenAnswer& given) {
    return farm.send("a", {.lease = job.value().lease, .end = JobEnd::done, .survey = Survey{given}});
  };
  SECTION("it broke off") { answer({.failure = Rejection{}}); }
  SECTION("it was set aside") {
    for (; job; job = farm.claim("a")) farm.expire_leases();
  }
  farm.work("a");
  CHECK(farm.read(store::get_progress).state == store::CampaignState::failed);
  farm.steer(store::CampaignCommand::retry);
  job = farm.claim("a");
  REQUIRE(std::get<MiopenSearch>(job.value().question.value()).solver == "Conv");
  CHECK(answer({.found = "0.5"}) == Verdict::accepted);
  farm.work("a");
  CHECK(farm.read(store::get_progress).state == store::CampaignState::done);
  CHECK(farm.records().at(0).record.config == "0.5");
  CHECK(farm.records().at(0).was_searched_whole);
  CHECK(farm.trials().size() == 2);
}

TEST_CASE("the listed searches leave a whole search's share of the budget alone") {
  TestFarm farm;
  const ScratchFolder folder;
  write_file(folder.path() / "log", "MIOpenDriver conv -n 1 -c 8 -H 8 -W 8 -k 8 -y 3 -x 3 -F 1\n");
  Campaign campaign = client::InputOptions{.input = folder.path() / "log"}.load();
  campaign.settings = {.strategy = Strategy::random, .budget = 100s};
  farm.target.backend = Backend::miopen;
  farm.enqueue(campaign);
  farm.join("a");
  MiopenOffer listed{"Listed", "Direct", "1", 1ms};
  listed.configs.emplace();
  for (int i = 1; i < 200; ++i) listed.configs->push_back(std::to_string(i));
  const Survey survey{{.offers = {{"Whole", "Direct", "1", 1ms}, listed}}};
  farm.send("a", {.lease = farm.claim("a").value().lease, .end = JobEnd::done, .survey = survey});
  Millis allowed{};
  while (const std::optional<Job> job = farm.claim("a")) {
    if (job->question) {
      allowed = std::get<MiopenSearch>(*job->question).limits.time.value();
    } else {
      farm.send("a", TestFarm::results("a", *job));
    }
  }
  CHECK(allowed > 30s);
  CHECK(farm.trials().size() > 20);
  CHECK(farm.read(store::get_progress).spent + allowed <= 100s);
}

TEST_CASE("a search of MIOpen's that release 0.1.0 had queued goes on after the upgrade") {
  TestFarm farm;
  farm.send("a", {.lease = start_miopen(farm, {}).value().lease, .end = JobEnd::handed_back});
  farm.execute(R"(
    DROP TABLE listed_space;
    UPDATE search SET stop = 'complete';
    UPDATE job SET kind = 'benchmark', configs = '{1,:search}', search_ids = search_ids || search_ids
    WHERE state = 'queued')");
  farm.execute(std::string{embedded_migrations().at("schema/0006_listed_spaces.sql")});
  farm.restart();
  farm.join("a");
  const Job job = farm.claim("a").value();
  REQUIRE(std::holds_alternative<MiopenSearch>(job.question.value()));
  farm.send("a", {.lease = job.lease, .end = JobEnd::done, .survey = Survey{{.found = "0.5"}}});
  farm.work("a");
  CHECK(farm.records().at(0).record.config == "0.5");
  CHECK(farm.records().at(0).was_searched_whole);
}

TEST_CASE("a straggler is duplicated, each config counts once, and the loser is called off") {
  TestFarm farm;
  farm.submit({.blocks = "\"range(8, 48)\""});
  farm.join("slow");
  const Job late = farm.claim("slow").value();
  farm.join("quick");
  farm.work("quick");
  CHECK(farm.trials().size() == 32);
  farm.send("slow", first_trials("slow", late, 1));
  farm.execute("UPDATE job SET overdue_at = overdue_at - interval '1 h'");
  CHECK_FALSE(farm.claim("slow"));
  const Job copy = farm.claim("quick").value();
  CHECK(size_of_job(copy) == 7);
  CHECK_FALSE(farm.claim("quick"));
  const auto is_called_off = [&](const std::string& worker, const Job& job) {
    return !std::get<Lost>(farm.ask(worker, Heartbeat{{job.lease}})).leases.empty();
  };
  CHECK(farm.send("slow", first_trials("slow", late, 3)) == Verdict::accepted);
  SECTION("the copy wins") {
    CHECK(farm.send("quick", TestFarm::results("quick", copy)) == Verdict::accepted);
    CHECK(sql::Transaction{farm.connection}.one<int>("SELECT count(*) FROM trial WHERE voided_at IS NOT NULL") == 2);
    CHECK(farm.send("slow", TestFarm::results("slow", late)) == Verdict::stale);
  }
  SECTION("the straggler wins") {
    CHECK(farm.send("slow", TestFarm::results("slow", late)) == Verdict::accepted);
    CHECK(is_called_off("quick", copy));
  }
  SECTION("they meet") {
    farm.send("quick", first_trials("quick", copy, 4));
    CHECK_FALSE(is_called_off("slow", late));
    farm.send("quick", first_trials("quick", copy, 5));
    CHECK(is_called_off("slow", late));
    CHECK(is_called_off("quick", copy));
  }
  SECTION("both are lost") { farm.expire_leases(); }
  farm.work_in_turn({{"slow", TestFarm::by_block}, {"quick", TestFarm::by_block}});
  std::set<std::string> configs;
  for (const store::StoredTrial& trial : farm.trials()) CHECK(configs.insert(trial.config).second);
  CHECK(configs.size() == 40);
  CHECK(farm.read(store::get_progress).passed == 40);
  CHECK(farm.read(store::get_progress).state == store::CampaignState::done);
}

TEST_CASE("a campaign whose workers have all left says whom it waits for") {
  TestFarm farm;
  farm.submit({});
  farm.join("a");
  REQUIRE(farm.claim("a"));
  CHECK(farm.read(store::get_progress).awaited().empty());
  farm.ask("a", Goodbye{});
  CHECK(farm.read(store::get_progress).awaited() == "a worker for " + farm.target.describe());
  farm.join("b");
  CHECK(farm.read(store::get_progress).awaited().empty());

  farm.execute("UPDATE finals SET runs_commands = true");
  CHECK_CONTAINS(farm.read(store::get_progress).awaited(), "with --allow-commands");
  farm.execute("UPDATE finals SET runs_commands = false");
  farm.execute("UPDATE job SET kind = 'compile'");
  REQUIRE_FALSE(farm.claim("b", Wish::measure_compiled));
  CHECK_CONTAINS(farm.read(store::get_progress).awaited(), "that compiles");
  farm.join("compiler", false);
  CHECK(farm.read(store::get_progress).awaited().empty());

  farm.execute("SELECT pg_advisory_unlock_all()");
  CHECK(farm.read(store::get_progress).awaited() == "a coordinator");
}

}  // namespace tunefarm::test
