#include "tests/support/site.h"
#include "tests/support/test.h"
#include "tests/support/toy.h"

namespace tunefarm::test {

TEST_CASE("a run is paused, resumed and cancelled from outside, in the middle of a long config") {
  Site site;
  const fs::path recording = site.folder() / "slow.csv";
  write_file(recording, "BLOCK,FLAW,time_ms\n8,0,1\n16,0,3600000\n");
  const Toy toy{.blocks = "[8, 16]", .settings = "strategy = 'exhaustive'\nrun_timeout = '2h'"};
  Running run = site.start({"run", toy.write(site.folder()), "--recording", recording, "--workers", "1", "--verbose"});
  const auto holds_job = [&] { return contains(site.run({"status", "--json"}).out, "\"jobs\":1"); };
  wait_until("the quick config is done", [&] { return contains(run.err(), "done/failed/total 1/0/2"); });
  CHECK(holds_job());
  CHECK(site.table({"pause"}).at(0).at("state") == "paused");
  wait_until("the job is dropped", [&] { return contains(run.err(), "dropping job"); });
  wait_until("the run says so", [&] { return contains(run.err(), "paused, until"); });
  CHECK_FALSE(holds_job());
  CHECK(site.table({"resume", "1"}).at(0).at("state") == "running");
  wait_until("the job is taken again", holds_job);
  CHECK(site.table({"cancel", "--campaign", "toy"}).at(0).at("state") == "cancelled");
  CHECK(run.wait() == 1);
  CHECK_CONTAINS(run.err(), "(toy) cancelled");
  CHECK(site.search_trials().size() == 1);
  CHECK(site.run({"retry"}).status == 2);
  CHECK(site.run({"prune", "--trials"}).status == 2);
  CHECK(site.table({"prune", "--trials", "--older-than", "1ms"}).at(0).at("trials_deleted") == "2");  // With an anchor.
}

}  // namespace tunefarm::test
