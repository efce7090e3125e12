#include "sysdb/sqlite.h"
#include "tests/sysdb/library/invented_db.h"

using namespace tunefarm;
using namespace tunefarm::test;

namespace {

// Users keep such files. Never change one in tests/sysdb/library/formats/: a new version of a format gets a new one.
fs::path restore_fixture(const fs::path& name, const ScratchFolder& folder) {
  fs::path path = folder.path() / name.stem();
  sqlite::Database::create(path).execute(read_file(source_path("tests/sysdb/library/formats") / name, 1 << 20));
  return path;
}

}  // namespace

TEST_CASE("a system DB of format 1 is still read whole, and still answers") {
  const ScratchFolder folder;
  const fs::path path = restore_fixture("system_1.tfdb.sql", folder);
  const SystemDb db = read_native(path);
  CHECK(db.target.describe() == "gfx90a:104");
  REQUIRE((db.records.size() == 1 && db.solvers.size() == 1 && db.builds.size() == 1 && db.models.size() == 1));
  CHECK(db.records[0].time == Millis{0.5});
  CHECK(db.records[0].default_config == "64,1");
  CHECK(db.models[0].curves.size() == 2);
  CHECK(db.rejected == std::set<RejectedConfig>{{db.solvers[0]->content_hash, "32,8"}});

  const api::Library library{{.system_dbs = {path}}};
  const api::Answer* answer = library.lookup("rowsum rows=512 cols=1024");
  REQUIRE(told(answer) == "RowSum 128,2 system");
  CHECK(api::code(*answer) == "code");
  // Its model is whole, but no config of it has been probed.
  CHECK(told(library.lookup("rowsum rows=100 cols=4000")) == "none");
  CHECK_CONTAINS(std::string{tunefarm_last_error()}, "RowSum 128,2 has not been checked on other shapes");
}

TEST_CASE("a user DB of format 1 is still followed") {
  const ScratchFolder folder;
  const api::Library library{{.system_dbs = {restore_fixture("system_1.tfdb.sql", folder)},
                              .user_db = restore_fixture("user_1.db.sql", folder)}};
  const api::Answer* answer = library.lookup("rowsum rows=512 cols=1024");
  REQUIRE(told(answer) == "RowSum 64,4 user");
  CHECK(answer->time_ms == 0.25);
}
