#include "tests/system/records/project.h"

namespace tunefarm::test {

TEST_CASE("a run merges into a folder that has other records, from any store") {
  Desk desk;
  const Database elsewhere;
  desk.ship({.problems = R"(["map n=64"])"}, {"--db", elsewhere.url()});
  desk.ship({.problems = R"(["map n=100"])"});
  desk.ship({});
  CHECK(Desk::problems_in(desk.db) == "map n=100, map n=256, map n=64");

  // The other store's record cannot stay beside an edit, and this store could not bring it back.
  desk.ship({.kernel = "x[i] + x[i]"});
  CHECK(Desk::problems_in(desk.db) == "map n=256");
  CHECK(Desk::problems_in(desk.db / "replaced") == "map n=100, map n=256, map n=64");
}

TEST_CASE("an output that cannot be read is left alone, before anything is tuned") {
  Desk desk;
  fs::create_directories(desk.db);
  write_file(desk.db / "mine.tfdb", "notes");
  const Result result = desk.tune(Project{}, {"--out", desk.db});
  CHECK(result.status == 2);
  CHECK_CONTAINS(result.err, "mine.tfdb");
  CHECK(read_file(desk.db / "mine.tfdb", 100) == "notes");
}

TEST_CASE("a failed edit leaves the folder as it is, and a corrected reference empties it") {
  Desk desk;
  desk.ship({.problems = R"(["map n=100", "map n=256"])"});
  const std::vector<Record> shipped = Desk::records_in(desk.db);
  for (const char* slip : {"2 * x[i", "4 * x[i]"}) {
    const Result failed = desk.tune(Project{.kernel = slip}, {"--out", desk.db});
    CHECK(failed.status == 1);
    CHECK_CONTAINS(failed.err, "nothing was exported");
    CHECK(Desk::records_in(desk.db) == shipped);
  }
  CHECK(desk.tune(Project{.reference = "3 * x[i]"}, {"--out", desk.db}).status == 1);
  CHECK(Desk::problems_in(desk.db).empty());
  REQUIRE(desk.run({"export", "--campaign", "1", "--out", desk.db}).status == 0);
  CHECK(Desk::problems_in(desk.db) == "map n=100");
}

TEST_CASE("a run says so when its finals reject a config that passed in the search") {
  Desk desk;
  // So large a problem meets the stronger inputs only in the finals.
  const Project project{.kernel = "2 * fminf(x[i], 5)", .blocks = "[256]", .problems = R"(["map n=140000"])"};
  CHECK_CONTAINS(desk.tune(project).err, "the finals rejected 1 config that had passed");
}

TEST_CASE("a run that can export nothing fails") {
  Desk desk;
  write_file(desk.folder() / "job.toml", R"(
format = 1
id = "Job"
algorithm = "program"
primitive = { name = "job", fields = ["n"] }
command = { args = ["echo", "1 unverified"] })");
  write_file(desk.folder() / "campaign.toml", "solvers = [\"job.toml\"]\nproblems = [\"job n=1\"]\n");
  CHECK(desk.tune(desk.folder() / "campaign.toml", {"--allow-commands"}).status == 0);
  CHECK(desk.tune(desk.folder() / "campaign.toml", {"--allow-commands", "--out", desk.db}).status == 1);
}

TEST_CASE("the best config comes back after a narrower run, however short the next one is") {
  Desk desk;
  Project project{.kernel = "BLOCK == 16 ? 2 * x[i] : slowly(2 * x[i])", .preamble = slowly, .blocks = "[32, 8, 16]"};
  desk.ship(project);
  CHECK(desk.answer("map n=256") == "Map 16 system");
  project.blocks = "[32]";
  desk.ship(project);
  CHECK(desk.answer("map n=256") == "Map 32 system");
  project.blocks = "[32, 8, 16]";
  desk.ship(project, GENERATE(Arguments{"--max-configs", "1"}, Arguments{"--find-only"}));
  CHECK(desk.answer("map n=256") == "Map 16 system");
}

}  // namespace tunefarm::test
