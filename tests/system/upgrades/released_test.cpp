#include "coordinator/store/sql.h"
#include "sysdb/native.h"
#include "tests/support/site.h"
#include "tests/support/test.h"

namespace tunefarm::test {
namespace {

fs::path released(const fs::path& name) { return source_path("tests/system/upgrades/released/0.1.0") / name; }

// A site whose store is the released one, which its first command migrates.
struct UpgradedSite : Site {
  UpgradedSite() {
    sql::Connection connection{store_url()};
    sql::Transaction tx{connection};
    tx.script("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
    tx.script(decompress({read_file(released("store.sql.zst"), 1 << 20)}, 1 << 24).data);
    tx.commit();
  }
};

void check_same_rows(const std::vector<Row>& today, const fs::path& name) {
  const std::vector<Row> then = parse_csv(read_file(released(name), 1 << 20));
  REQUIRE(today.size() == then.size());
  for (std::size_t at = 0; at < then.size(); ++at) {
    for (const auto& [column, value] : then[at]) {
      INFO(name << ", row " << at << ", " << column);
      // That one is worked out, and not stored.
      if (column != "speed_up") CHECK(today[at].at(column) == value);
    }
  }
}

std::vector<std::string> problems_in(const fs::path& folder) {
  std::vector<std::string> problems;
  for (const Record& record : read_native(fs::directory_iterator { folder } -> path()).records)
    problems.push_back(record.problem);
  return problems;
}

}  // namespace

TEST_CASE("a store and a user DB of release 0.1.0 open whole, and exports have one version of each solver") {
  UpgradedSite site;
  check_same_rows(site.table({"best", "--all"}), "best.csv");
  check_same_rows(site.table({"trials", "--campaign", "first"}), "trials.csv");
  check_same_rows(site.table({"release", "list"}), "releases.csv");
  CHECK(site.table({"trials", "--campaign", "program"}).at(2).at("status") == "over_memory_limit");

  const auto exported = [&](const std::string& release) {
    REQUIRE(site.run({"export", "--release", release, "--out", site.folder() / release}).status == 0);
    return problems_in(site.folder() / release);
  };
  CHECK(exported("v1") == std::vector<std::string>{"twice n=100", "twice n=256"});
  CHECK(exported("v2") == std::vector<std::string>{"twice n=256"});

  // The choice was made for the first version.
  fs::copy_file(released("user.db"), site.folder() / "user.db");
  const Row chosen =
      site.table({"db", "lookup", site.folder() / "v1", "twice n=77", "--user-db", site.folder() / "user.db"}).at(0);
  CHECK(chosen.at("config") + " " + chosen.at("origin") == "16 user");
}

TEST_CASE("a system DB of release 0.1.0 opens whole, and one version answers") {
  Site site;
  const SystemDb db = read_native(released("system.tfdb"));
  CHECK(db.records.size() == 3);
  CHECK(db.solvers.size() == 3);
  CHECK(db.rejected.size() == 3);
  CHECK(db.objects.size() == 2);

  const Row tuned = site.table({"db", "lookup", released("system.tfdb"), "twice n=256"}).at(0);
  CHECK(tuned.at("config") + " " + tuned.at("origin") + " " + tuned.at("code") == "16 system binary");
  const Result older = site.run({"db", "lookup", released("system.tfdb"), "twice n=100"});
  CHECK(older.status == 1);
  CHECK_CONTAINS(older.err, "another version of Twice");
}

}  // namespace tunefarm::test
