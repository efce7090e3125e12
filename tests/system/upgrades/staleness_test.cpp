#include "client/input.h"
#include "coordinator/store/rechecks.h"
#include "tests/coordinator/scheduling/test_farm.h"
#include "tests/support/test.h"

namespace tunefarm::test {
namespace {

using store::Staleness;

Outcome thirty_two_wins(const std::string& config) { return TestFarm::took(config == "32,0" ? 1 : 2); }
Outcome all_wrong(const std::string& /*config*/) { return Rejection{Fault::wrong_output, "y[0]"}; }

// A farm with one record, whose config is 32,0.
class TunedFarm : public TestFarm {
 public:
  TunedFarm() {
    join("a");
    submit({});
    work("a", thirty_two_wins);
  }

  std::vector<store::StoredRecord> current() {
    sql::Transaction tx{connection};
    return store::get_records(tx, std::nullopt);
  }

  std::optional<Staleness> staleness() { return current().at(0).stale; }

  void change(std::string_view statement) {
    sql::Transaction tx{connection};
    tx.run(statement);
    tx.commit();
  }
};

}  // namespace

TEST_CASE("a record is stale while the latest source differs, and a wider list of values is no difference") {
  TunedFarm farm;
  CHECK(farm.staleness() == std::nullopt);
  farm.submit({.blocks = "[8, 16, 32, 64, 128]"});
  CHECK(farm.staleness() == std::nullopt);
  farm.submit({.epilogue = "y[i] += 0;"});
  CHECK(farm.staleness() == Staleness::source);
  farm.submit({});
  CHECK(farm.staleness() == std::nullopt);

  write_file(farm.folder() / "plain.hip", read_file(farm.folder() / "plain.hip", 4096) + "\n// Mended.");
  farm.enqueue(client::InputOptions{.input = farm.folder() / "toy.toml"}.load());
  CHECK(farm.staleness() == Staleness::verification);
}

TEST_CASE("a record is stale once its toolchain has left the target, and not while two serve side by side") {
  TunedFarm farm;
  farm.join("compiler", false, "cc 3");
  farm.join("b", true, "cc 2");
  CHECK(farm.staleness() == std::nullopt);
  farm.ask("a", message::Goodbye{});
  farm.ask("b", message::Goodbye{});
  CHECK(farm.staleness() == std::nullopt);
  farm.join("c", true, "cc 2");
  CHECK(farm.staleness() == Staleness::toolchain);
  farm.join("d", true, "cc 1");
  CHECK(farm.staleness() == std::nullopt);

  // A rolling upgrade: the old one went after the new one had joined.
  farm.change("UPDATE worker SET joined_at = now() - interval '2 hours'");
  farm.change("UPDATE worker SET alive_until = now() - interval '1 hour' WHERE name IN ('a', 'd')");
  CHECK(farm.staleness() == Staleness::toolchain);
}

TEST_CASE("a search tries the current record right after the default") {
  TunedFarm farm;
  farm.submit({.epilogue = "y[i] += 0;", .settings = "strategy = \"exhaustive\"\nmax_configs = 2"});
  farm.work("a", thirty_two_wins);
  const std::vector<store::StoredTrial> trials = farm.trials();
  REQUIRE(trials.size() == 2);
  CHECK(trials[0].config == "8,0");
  CHECK(trials[1].config == "32,0");
  CHECK(farm.staleness() == std::nullopt);
}

TEST_CASE("a record that broke is withdrawn though nothing replaces it, until its own source is the latest again") {
  TunedFarm farm;
  const CampaignId first = farm.campaign;
  farm.submit({.epilogue = "y[i] += 1;"});
  farm.work("a", all_wrong);
  CHECK(farm.current().empty());
  CHECK(farm.read(store::get_rechecks).at(0).breakage == "wrong_output");
  farm.campaign = first;
  CHECK(farm.records().at(0).stale == Staleness::broke);
  farm.submit({.epilogue = "y[i] += 2;"});
  CHECK(farm.current().empty());
  farm.submit({});
  CHECK(farm.staleness() == std::nullopt);
}

TEST_CASE("a record of the latest source goes before a newer one of other source") {
  TunedFarm farm;
  farm.submit({.epilogue = "y[i] += 0;"});
  farm.work("a");
  CHECK(farm.current().at(0).record.config == "8,0");
  farm.submit({});
  CHECK(farm.current().at(0).record.config == "32,0");
}

TEST_CASE("a record whose config has left the space broke, and a tight time limit breaks none") {
  TunedFarm farm;
  farm.submit({.epilogue = "y[i] += 0;", .settings = "run_timeout = \"1ms\""});
  farm.work("a", [](const std::string& /*config*/) -> Outcome { return Rejection{Fault::timed_out, "slow"}; });
  CHECK(farm.staleness() == Staleness::source);
  farm.submit({.blocks = "[8, 16]"});
  farm.work("a");
  const store::Recheck recheck = farm.read(store::get_rechecks).at(0);
  CHECK(recheck.breakage == "the config is no longer valid");
  CHECK(recheck.new_config == "8,0");
  CHECK(farm.current().at(0).record.config == "8,0");
}

}  // namespace tunefarm::test
