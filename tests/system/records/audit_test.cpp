#include "tests/system/records/project.h"

namespace tunefarm::test {

TEST_CASE("check and coverage find each record that the library passes over") {
  Desk desk;
  desk.ship({});
  const std::string manifest = Project{}.write(desk.folder());
  const fs::path log = desk.folder() / "calls.txt";
  write_file(log, "map n=2.56e2\n");
  const Arguments check{"db", "check", desk.db, "--manifest", manifest, "--csv"};
  const Arguments coverage{"db", "coverage", desk.db, log, "--manifest", manifest};
  CHECK(desk.run(check).status == 0);
  CHECK(desk.table(coverage).at(0).at("verdict") == "hit");

  for (const Project& edited :
       {Project{.kernel = "x[i] + x[i]"}, Project{.kernel = "3 * x[i]", .reference = "3 * x[i]"},
        Project{.id = "Other", .kernel = "3 * x[i]", .reference = "3 * x[i]"}, Project{.grid = "n"},
        Project{.blocks = "[8]"}}) {
    CAPTURE(edited.id, edited.kernel, edited.grid, edited.blocks);
    edited.write(desk.folder());
    REQUIRE_FALSE(desk.answer("map n=256", {"--manifest", manifest}).ends_with("system"));
    const Result faults = desk.run(check);
    CHECK(faults.status == 1);
    CHECK(parse_csv(faults.out).at(0).at("key") == "map n=256");
    const Row covered = desk.table(coverage).at(0);
    CHECK(covered.at("verdict") == "miss");
    CHECK(covered.at("passed_over").starts_with("Map: "));
  }
}

TEST_CASE("a record under a former id is served to the renamed solver") {
  Desk desk;
  desk.ship({.blocks = "[16]"});
  const Project renamed{.id = "Renamed", .blocks = "[16]", .keys = "former_ids = ['Older', 'Map']"};
  const std::string manifest = renamed.write(desk.folder());
  CHECK(desk.answer("map n=256", {"--manifest", manifest}) == "Renamed 16 system");
  CHECK(desk.run({"db", "check", desk.db, "--manifest", manifest}).status == 0);
}

TEST_CASE("check finds the records that another file of the folder hides") {
  Desk desk;
  desk.ship({});
  const fs::path old = desk.folder() / "old.tfdb";
  fs::rename(fs::directory_iterator { desk.db } -> path(), old);
  desk.ship({.kernel = "x[i] + x[i]", .problems = R"(["map n=100"])"});
  fs::rename(old, desk.db / "old.tfdb");
  const std::vector<Row> faults = parse_csv(desk.run({"db", "check", desk.db, "--csv"}).out);
  REQUIRE(faults.size() == 1);
  CHECK(faults[0].at("kind") == "passed_over");
  CHECK(faults[0].at("key") == "map n=256");
}

TEST_CASE("best and the DB say whether a config gives the same bits each time") {
  const bool varies = GENERATE(false, true);
  Desk desk;
  desk.ship({.kernel = varies ? "2 * x[i] * (1 + (i == 0 && atomicAdd(&runs, 1) % 2) * 2e-7f)" : "2 * x[i]",
             .preamble = "__device__ int runs;"});
  CHECK(desk.table({"best"}).at(0).at("repeatable") == (varies ? "0" : "1"));
  CHECK(Desk::records_in(desk.db).at(0).repeatable == !varies);
}

}  // namespace tunefarm::test
