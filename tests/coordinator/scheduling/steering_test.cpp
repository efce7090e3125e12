#include "coordinator/store/steering.h"

#include "coordinator/store/pruning.h"
#include "tests/coordinator/scheduling/test_farm.h"
#include "tests/support/test.h"

namespace tunefarm::test {
namespace {

using namespace message;
using store::CampaignCommand;
using store::CampaignState;

const Toy forty{.blocks = "\"range(8, 48)\""};

CampaignState state_of(TestFarm& farm) { return farm.read(store::get_progress).state; }

// Works until nothing is left, but dies of each job that `is_deadly`. Returns the deaths.
int work_and_die(TestFarm& farm, const std::function<bool(const Job&)>& is_deadly) {
  int deaths = 0;
  while (const std::optional<Job> job = farm.claim("a")) {
    if (is_deadly(*job)) {
      ++deaths;
      farm.expire_leases();
    } else {
      farm.send("a", TestFarm::results("a", *job));
    }
  }
  return deaths;
}

void check_retry_completes(TestFarm& farm, std::size_t configs) {
  CHECK(state_of(farm) == CampaignState::failed);
  CHECK(farm.steer(CampaignCommand::retry).searches_retried == 1);
  farm.work("a");
  const store::Progress progress = farm.read(store::get_progress);
  CHECK(progress.state == CampaignState::done);
  CHECK(progress.passed == static_cast<std::int64_t>(configs));
  CHECK(progress.rejected == 0);
  CHECK(farm.trials().size() == configs);
  CHECK(farm.records().at(0).record.config == "8,0");
  CHECK(farm.read(store::set_aside_jobs).empty());
  CHECK(farm.steer(CampaignCommand::retry).state == CampaignState::done);
}

std::int64_t prune_older_than(TestFarm& farm, Millis age) {
  sql::Transaction tx{farm.connection};
  const std::int64_t deleted = store::prune_trials(tx, age);
  tx.commit();
  return deleted;
}

}  // namespace

TEST_CASE("pausing calls off the jobs in flight, keeps their trials and costs no attempts") {
  TestFarm farm;
  farm.submit(forty);
  farm.join("a");
  for (std::size_t pauses = 1; pauses <= 7; ++pauses) {
    const Job job = farm.claim("a").value();
    CHECK(farm.steer(CampaignCommand::pause).jobs_in_flight == 1);
    Report report = TestFarm::results("a", job);
    report.trials = {report.trials.back()};
    report.end = JobEnd::not_yet;
    CHECK(farm.send("a", report) == Verdict::accepted);
    CHECK(std::get<Lost>(farm.ask("a", Heartbeat{{job.lease}})).leases.size() == 1);
    CHECK_FALSE(farm.claim("a"));
    CHECK(state_of(farm) == CampaignState::paused);
    CHECK(farm.trials().size() == pauses);
    farm.steer(CampaignCommand::resume);
  }
  farm.work("a");
  CHECK(farm.trials().size() == 40);
  CHECK(state_of(farm) == CampaignState::done);
  CHECK_CONTAINS(message_of<InputError>([&] { farm.steer(CampaignCommand::pause); }), "it has ended as done");
}

TEST_CASE("cancelling ends one campaign for good, and the next reuses its trials") {
  TestFarm farm;
  farm.submit(forty);
  farm.join("a");
  farm.send("a", TestFarm::results("a", farm.claim("a").value()));
  const Job job = farm.claim("a").value();
  farm.steer(CampaignCommand::cancel);
  CHECK(std::get<Lost>(farm.ask("a", Heartbeat{{job.lease}})).leases.size() == 1);
  CHECK_FALSE(farm.claim("a"));
  CHECK(farm.steer(CampaignCommand::cancel).state == CampaignState::cancelled);
  for (const CampaignCommand order : {CampaignCommand::pause, CampaignCommand::resume, CampaignCommand::retry}) {
    CHECK_CONTAINS(message_of<InputError>([&] { farm.steer(order); }), "it has ended as cancelled");
  }
  farm.submit(forty);
  farm.work("a");
  CHECK(std::ranges::count(farm.trials(), true, &store::StoredTrial::reused) == 8);
}

TEST_CASE("a config that kills five workers is set aside alone, and retry brings it back") {
  TestFarm farm;
  farm.submit({.blocks = "[64, 8, 9, 10, 11, 12, 13, 14, 15, 16]"});
  farm.join("a");
  CHECK(work_and_die(farm, [](const Job& job) { return std::ranges::count(job.shards[0].configs, "8,0") > 0; }) == 5);
  const store::SetAsideJob job = farm.read(store::set_aside_jobs).at(0);
  CHECK(job.work == "config 8,0 of Twice");
  CHECK_CONTAINS(job.reason, "stopped renewing");
  CHECK(farm.trials().size() == 9);
  CHECK(farm.records().at(0).record.config == "9,0");
  check_retry_completes(farm, 10);
}

TEST_CASE("a worker holds one suspect job at a time") {
  TestFarm farm;
  farm.submit(forty);
  farm.join("a");
  for (int i = 0; i < 2; ++i) {
    REQUIRE(farm.claim("a"));
    farm.expire_leases();
  }
  CHECK(farm.claim("a").value().shards[0].configs.size() == 1);
  CHECK(farm.claim("a").value().shards[0].configs.size() == 8);
}

TEST_CASE("retry takes a failed search up where it failed") {
  TestFarm farm;
  farm.submit(forty);
  farm.join("a");
  SECTION("every job kills its worker") {
    CHECK(work_and_die(farm, [](const Job&) { return true; }) == 11);
    CHECK_CONTAINS(farm.failures().at(0).reason, "stopped renewing");
  }
  SECTION("the finals do") {
    CHECK(work_and_die(farm, [](const Job& job) { return job.kind == JobKind::finals; }) == 5);
  }
  SECTION("the reference fails midway") {
    farm.send("a", TestFarm::results("a", farm.claim("a").value()));
    REQUIRE(farm.claim("a"));
    farm.send("a", {.lease = farm.claim("a").value().lease, .end = JobEnd::impossible, .reason = "no reference"});
    farm.tick();
  }
  SECTION("the compiler is broken") {
    farm.work("a", [](const std::string&) { return Rejection{Fault::compile_failed, "no headers"}; });
  }
  check_retry_completes(farm, 40);
}

TEST_CASE("retry gives a wrong result no second chance") {
  TestFarm farm;
  farm.submit({});
  farm.join("a");
  farm.work(
      "a", [](const std::string& config) { return Rejection{config == "8,0" ? Fault::wrong_output : Fault::crashed}; });
  farm.steer(CampaignCommand::retry);
  farm.work("a");
  CHECK(farm.records().at(0).record.config == "16,0");
  CHECK(farm.read(store::get_progress).rejected == 1);
}

TEST_CASE("pruning trials keeps the records, and what other campaigns need") {
  using namespace std::chrono_literals;
  TestFarm farm;
  farm.join("a");
  const CampaignId old = farm.submit(forty);
  // The fastest config passes the search, and is found out in the finals.
  while (const std::optional<Job> job = farm.claim("a")) {
    farm.send("a", TestFarm::results("a", *job, [&](const std::string& config) {
                return job->kind == JobKind::finals && config == "9,0" ? Rejection{Fault::wrong_output}
                                                                       : TestFarm::by_block(config);
              }));
  }
  const auto reused = [&] { return std::ranges::count(farm.trials(), true, &store::StoredTrial::reused); };
  farm.execute("UPDATE campaign SET ended_at = now() - interval '2 days'");
  CHECK(prune_older_than(farm, 72h) == 0);

  farm.submit({.blocks = "[8, 9, 20]"});
  farm.steer(CampaignCommand::pause);
  CHECK(prune_older_than(farm, 24h) == 0);
  farm.steer(CampaignCommand::resume);
  farm.work("a");
  const std::size_t trials = farm.trials().size();
  const auto jobs = [&] { return sql::Transaction{farm.connection}.one<int>("SELECT count(*) FROM job"); };
  const int jobs_before = jobs();
  CHECK(prune_older_than(farm, 24h) >= 38);
  CHECK(jobs() < jobs_before);
  CHECK(farm.trials().size() == trials);

  farm.campaign = old;
  CHECK(farm.trials().size() == 2);
  CHECK(farm.records().at(0).record.config == "8,0");
  CHECK_CONTAINS(message_of<InputError>([&] { farm.steer(CampaignCommand::retry); }), "pruned");
  farm.submit(forty);
  farm.work("a");
  CHECK(reused() == 2);
  CHECK(farm.read(store::get_progress).passed == 39);
  CHECK(farm.read(store::get_progress).rejected == 1);
}

TEST_CASE("pruning keeps a rejection for as long as a pass of its config") {
  TestFarm farm;
  farm.join("a");
  farm.submit({.blocks = "[8, 16]"});
  farm.work("a", [](const std::string& config) { return config == "16,0" ? Rejection{} : TestFarm::by_block(config); });
  farm.execute("UPDATE campaign SET ended_at = now() - interval '2 days'");
  const CampaignId old = farm.campaign;
  farm.submit({.blocks = "[8, 16]", .settings = "timing = 'warm'"});
  farm.work("a");
  CHECK(prune_older_than(farm, std::chrono::hours{24}) > 0);
  farm.campaign = old;
  REQUIRE(farm.trials().size() == 1);
  CHECK(farm.trials()[0].fault == Fault::crashed);
}

}  // namespace tunefarm::test
