#include <set>

#include "coordinator/store/quarantine.h"
#include "tests/coordinator/scheduling/test_farm.h"
#include "tests/support/test.h"

namespace tunefarm::test {
namespace {

// The default is 40, and the best 8.
const Toy backwards{.blocks = "\"range(40, 7, -1)\""};

// Its own times are ten times too low, and it prefers the worst configs.
Outcome lying(const std::string& config) { return TestFarm::took(config == "40,0" ? 4 : 30 / std::stod(config)); }

std::vector<store::Quarantine> in_quarantine(TestFarm& farm) {
  sql::Transaction tx{farm.connection};
  return store::quarantines(tx);
}

void check_true_result(TestFarm& farm, std::string_view culprit) {
  CHECK(farm.read(store::get_progress).state == store::CampaignState::done);
  CHECK(farm.read(store::get_progress).passed == 33);
  CHECK(farm.read(store::get_progress).rejected == 0);
  CHECK(farm.trials().size() == 33);
  REQUIRE(farm.records().size() == 1);
  CHECK(farm.records()[0].record.config == "8,0");
  CHECK(farm.records()[0].record.time == Millis{8});
  REQUIRE(in_quarantine(farm).size() == 1);
  CHECK(in_quarantine(farm)[0].name == culprit);
}

}  // namespace

TEST_CASE("a worker that reports times ten times too low changes no record") {
  TestFarm farm;
  farm.submit(backwards);
  const TestFarm::Times honest = TestFarm::by_block;
  SECTION("when it comes first") {
    for (const char* worker : {"liar", "a"}) farm.join(worker);
    farm.work_in_turn({{"liar", lying}, {"a", honest}});
  }
  SECTION("when it comes last") {
    for (const char* worker : {"liar", "a", "b"}) farm.join(worker);
    farm.work_in_turn({{"a", honest}, {"b", honest}, {"liar", lying}});
  }
  SECTION("when it does the whole search") {
    for (const char* worker : {"liar", "a"}) farm.join(worker);
    farm.work("liar", lying);
    CHECK(farm.records().empty());
    farm.restart();
    for (const char* worker : {"liar", "a"}) farm.join(worker);
    farm.work("a");
  }
  SECTION("when it does only the finals") {
    for (const char* worker : {"liar", "a"}) farm.join(worker);
    farm.work("a");
    farm.work("liar", lying);
    CHECK(farm.records().empty());
    farm.work("a");
  }
  SECTION("when it is alone, and there is a record") {
    farm.join("a");
    farm.work("a");
    farm.ask("a", message::Goodbye{});
    farm.join("liar");
    farm.submit(backwards);
    farm.work("liar", lying);
    CHECK(farm.read([](sql::Transaction& tx, auto) { return store::get_records(tx, {}); }).at(0).record.time ==
          Millis{8});
    farm.join("a");
    farm.work("a");
  }
  SECTION("when it is found out after its campaign has ended") {
    const CampaignId first = farm.campaign;
    farm.join("liar");
    farm.work("liar", lying);
    farm.join("a");
    farm.submit(backwards);
    farm.work("a");
    check_true_result(farm, "liar");
    farm.campaign = first;
  }
  check_true_result(farm, "liar");
  CHECK_CONTAINS(in_quarantine(farm)[0].reason, "Twice (40,0) on twice n=");
  CHECK_CONTAINS(in_quarantine(farm)[0].reason, "at 4 ms, which took 40 ms");
}

TEST_CASE("one slow newcomer does not unseat a worker whose own clock bears it out") {
  TestFarm farm;
  farm.submit(backwards);
  farm.join("a");
  farm.work("a");
  farm.join("slow");
  farm.submit(backwards);
  farm.send("slow", TestFarm::results("slow", farm.claim("slow").value(), [](const std::string& config) {
              return TestFarm::took(100 * std::stod(config));
            }));
  farm.work("a");
  check_true_result(farm, "slow");
}

TEST_CASE("a worker that rejects what others accept is quarantined, and its configs are tried again") {
  const Fault fault = GENERATE(Fault::wrong_output, Fault::impossible_time);
  TestFarm farm;
  farm.submit(backwards);
  for (const char* worker : {"a", "sick"}) farm.join(worker);
  farm.work_in_turn({{"a", TestFarm::by_block}, {"sick", [&](auto&) { return Rejection{fault}; }}});
  check_true_result(farm, "sick");
  CHECK_CONTAINS(in_quarantine(farm)[0].reason, "which another worker accepted");
}

TEST_CASE("a racy solver gets no worker quarantined, and stays rejected in the next campaign") {
  TestFarm farm;
  for (const char* worker : {"a", "b"}) farm.join(worker);
  std::set<std::string> tried;
  const TestFarm::Times racy = [&](const std::string& config) -> Outcome {
    if (tried.insert(config).second || config == "40,0" || std::stod(config) > 30) return TestFarm::by_block(config);
    return Rejection{Fault::wrong_output};
  };
  farm.submit(backwards);
  farm.work_in_turn({{"a", racy}, {"b", racy}});
  CHECK(in_quarantine(farm).empty());
  CHECK(std::stod(farm.records().at(0).record.config) > 30);
  const auto rejected =
      std::ranges::count_if(farm.trials(Purpose::final), [](auto& trial) { return trial.fault.has_value(); });
  farm.submit(backwards);
  farm.work_in_turn({{"a", TestFarm::by_block}, {"b", TestFarm::by_block}});
  CHECK(farm.read(store::get_progress).rejected == rejected);
}

TEST_CASE("a worker whose anchors drift loses only its later work, and an operator can let it back") {
  TestFarm farm;
  farm.submit(backwards);
  for (const char* worker : {"a", "hot"}) farm.join(worker);
  const message::Job first = farm.claim("hot").value();
  farm.send("hot", TestFarm::results("hot", first));
  farm.work("hot", [](const std::string& config) { return TestFarm::took(1.5 * std::stod(config)); });
  CHECK_CONTAINS(in_quarantine(farm).at(0).reason, "drifted by a factor of 1.50");
  CHECK(farm.trials().size() == 1);
  CHECK_FALSE(farm.claim("hot"));

  // Its GPU stays barred under a new process.
  farm.ask(
      "successor",
      message::Hello{.name = "new", .host = "node", .toolchain = {"cc 1", "rt"}, .devices = {{farm.target, "hot"}}});
  CHECK_FALSE(farm.claim("successor"));
  farm.work("a");
  check_true_result(farm, "hot");
  {
    sql::Transaction tx{farm.connection};
    CHECK(store::lift_quarantine(tx, "a") == 0);
    CHECK(store::lift_quarantine(tx, "hot") == 1);
    tx.commit();
  }
  farm.submit({.problems = R"(["twice n=99"])"});
  CHECK(farm.claim("hot"));
}

TEST_CASE("a worker that is let back may keep its new pace") {
  TestFarm farm;
  farm.submit({.blocks = "\"range(200, 7, -1)\""});
  for (const char* worker : {"a", "hot"}) farm.join(worker);
  farm.send("hot", TestFarm::results("hot", farm.claim("hot").value()));
  const TestFarm::Times slower = [](const std::string& config) { return TestFarm::took(1.5 * std::stod(config)); };
  farm.work("hot", slower);
  {
    sql::Transaction tx{farm.connection};
    REQUIRE(store::lift_quarantine(tx, "hot") == 1);
    tx.commit();
  }
  farm.work("hot", slower);
  CHECK(in_quarantine(farm).empty());
  CHECK(farm.trials().size() == 193);
}

TEST_CASE("finals go to another worker than the one that found the leader") {
  TestFarm farm;
  farm.submit(backwards);
  for (const char* worker : {"a", "b"}) farm.join(worker);
  for (const message::Job& job : farm.work("a")) CHECK(job.shards[0].anchor.value().config == "40,0");
  const message::Job finals = farm.claim("b").value();
  CHECK(finals.kind == message::JobKind::finals);
  CHECK(finals.shards[0].incumbents == std::vector<std::string>{"40,0"});
}

TEST_CASE("a config that timed out is tried again only when the limit is raised") {
  TestFarm farm;
  farm.join("a");
  const auto tries = [&](std::string_view limit) {
    farm.submit({.settings = fmt::format("run_timeout = \"{}\"", limit)});
    int count = 0;
    farm.work("a", [&](const std::string& config) -> Outcome {
      if (config != "64,0") return TestFarm::by_block(config);
      ++count;
      return Rejection{Fault::timed_out};
    });
    return count;
  };
  CHECK(tries("2s") == 1);
  CHECK(tries("2s") == 0);
  CHECK(tries("1s") == 0);
  CHECK(tries("3s") == 1);
}

}  // namespace tunefarm::test
