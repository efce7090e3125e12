#include "common/base/file_batch.h"
#include "miopen/files/kernels.h"
#include "sysdb/sqlite.h"
#include "tests/miopen/files/commands.h"
#include "tests/support/pack_kernel.h"

namespace tunefarm::test {
namespace {

std::string find_line(const std::string& key, std::string_view solver, std::string_view time) {
  return fmt::format("{}={}\n", key, forward_item(solver, time));
}

TEST_CASE("db convert carries what it cannot interpret, and warns once of each kind") {
  Site site;
  const std::string text = find_line("3-8-8-8-3x3x3-4-6-6-6-1-0x0-1x1-1x1-0-NCHW-FP32-F", "A", "1") +
                           find_line(same_padding_key, "A", "2") + forward_key + "=" + forward_item("A", "3") +
                           ";B:1,0,NewAlgorithm\n" + find_line(forward_key, "Hidden", "4") +
                           "fused=A:1,0,fusion\njunk\n";
  const fs::path in = saved(site.folder() / "in.fdb.txt", find_line(same_padding_key + "_g2", "A", "5") + text);
  const fs::path out = site.folder() / "out.fdb.txt";
  const std::string log = db(site, {"convert", in, out}, 0).err;
  const std::string first = bytes_in(out);
  CHECK(std::ranges::is_permutation(split(first, '\n'), split(bytes_in(in), '\n')));
  CHECK_CONTAINS(log, "4 faults of the kind unknown_key");
  CHECK(std::ranges::count(log, '\n') == 5);
  db(site, {"convert", in, out}, 0);
  CHECK(bytes_in(out) == first);

  CHECK(db_rows(site, {"check", in, "--fix", "--out", site.folder() / "clean"}, 1, {"kind"}).size() == 7);
  CHECK(db_rows(site, {"check", site.folder() / "clean"}, 1, {"kind"}) == Strings(4, "unknown_key"));

  const fs::path slower = saved(site.folder() / "slower.fdb.txt", find_line(same_padding_key, "A", "9"));
  CHECK(db_rows(site, {"merge", slower, "--out", out}, 0, {"kept_time_ms", "dropped_time_ms"}) == Strings{"2 9"});
}

TEST_CASE("a perf-db converts whole, or is refused with the item that the other format cannot hold") {
  Site site;
  const fs::path text = site.folder() / "a.db.txt";
  const fs::path sqlite = site.folder() / "a.db";
  const std::string odd = forward_perf_key + "=A:1;Empty:\n" + biased_perf_key + "=A:2\n";
  db(site, {"convert", saved(text, odd), sqlite}, 0);
  db(site, {"convert", sqlite, site.folder() / "back.db.txt"}, 0);
  CHECK(bytes_in(site.folder() / "back.db.txt") == odd);

  const fs::path refused = site.folder() / "refused.db";
  CHECK_CONTAINS(db(site, {"convert", saved(text, odd + "junk\n"), refused}, 2).err, "cannot hold the line 'junk'");
  CHECK_CONTAINS(db(site, {"convert", saved(text, odd + "1x2=A:1\n"), refused}, 2).err, "fields of 1x2");
  CHECK_CONTAINS(db(site, {"convert", saved(text, forward_perf_key + "=A:1;A:2"), refused}, 2).err, "the item 'A:2'");
  CHECK(!fs::exists(refused));

  sqlite::Database::open_copy(sqlite).execute("INSERT INTO perf_db (solver, config, params) VALUES ('Lost', 77, '1')");
  db(site, {"convert", sqlite, site.folder() / "copy.db"}, 0);
  CHECK_CONTAINS(db(site, {"convert", site.folder() / "copy.db", text}, 2).err, "'Lost:1': it has no key");

  SystemDb mixed = native_sample(own_manifest(site.folder(), "[8]"), "8", 1, "");
  mixed.records.at(0).problem = "fill size=4";
  CHECK_CONTAINS(db(site, {"convert", saved_native(mixed, site.folder() / "a.tfdb"), refused}, 2).err, "fill size=4");
}

TEST_CASE("every db command merges into an output that has other records") {
  Site site;
  const fs::path manifest = own_manifest(site.folder(), "[4, 8]");
  // A file with one item, which is the user's or the new one.
  const auto make = [&](const fs::path& path, bool own) {
    const std::string solver = own ? "Own" : "New";
    fs::create_directories(path.parent_path());
    if (contains(path.filename().string(), "fdb.txt")) {
      miopen::write_find_db({{forward_key, {{solver, Millis{1}}}}}, path);
    } else if (path.extension() == ".kdb") {
      miopen::write_kernel_db(path, [&](const auto& add) { add(miopen::pack_kernel(solver, "", {"code"})); });
    } else if (path.extension() == ".tfdb") {
      SystemDb sample = native_sample(manifest, own ? "4" : "8", 1, "");
      if (own) sample.records.at(0).problem = from_13_key;
      write_native(sample, path);
    } else {
      miopen::write_perf_db({{forward_perf_key, {{solver, "1"}}}}, path);
    }
    return path;
  };
  for (const char* name : {"a.fdb.txt", "a.fdb.txt.bz2", "a.db.txt", "a.db", "a.db.bz2", "a.kdb", "a.tfdb"}) {
    const fs::path in = make(site.folder() / "in" / name, false);
    const fs::path own = make(site.folder() / "own" / name, true);
    const fs::path out = site.folder() / name;
    for (const Arguments& command : {Arguments{"convert", in, out}, Arguments{"merge", in, "--out", out},
                                     Arguments{"check", in, "--fix", "--out", out}}) {
      CAPTURE(name, command[0]);
      fs::copy_file(own, out, fs::copy_options::overwrite_existing);
      db(site, command, 0);
      for (const fs::path& part : {in, own})
        CHECK(db_rows(site, {"diff", part, out}, 1, {"change"}) == Strings{"added"});
      saved(out, "my notes");
      CHECK_CONTAINS(db(site, command, 2).err, "left as it is");
      CHECK(bytes_in(out) == "my notes");
    }
  }
}

TEST_CASE("a second cleaned copy loses the faults that the first one kept, and nothing else") {
  Site site;
  const fs::path in = saved(site.folder() / "gfx90a68.db.txt", forward_perf_key + "=Mine:32;Other:1\n");
  const fs::path out = site.folder() / "clean.db.txt";
  db(site, {"check", in, "--fix", "--out", out}, 0);
  saved(out, bytes_in(out) + "junk\n");
  db(site, {"check", in, "--manifest", own_manifest(site.folder(), "[8]"), "--fix", "--out", out}, 1);
  CHECK(bytes_in(out) == forward_perf_key + "=Other:1\njunk\n");
}

TEST_CASE("a damaged kernel is carried, but never in place of a sound one") {
  Site site;
  const miopen::Kernel sound = miopen::pack_kernel("a.o", "", {"code"});
  const fs::path in = site.folder() / "in.kdb";
  const fs::path out = site.folder() / "out.kdb";
  miopen::write_kernel_db(out, [&](const auto& add) { add(sound); });
  miopen::write_kernel_db(in, [&](const auto& add) {
    for (const char* name : {"a.o", "b.o"}) add({name, "", {"other code"}, sound.md5});
  });
  CHECK_CONTAINS(db(site, {"convert", in, out}, 0).err, "2 kernels");
  CHECK(db_rows(site, {"check", out}, 1, {"key"}) == Strings{"b.o"});
}

TEST_CASE("an SQLite file that is in use, or has more than we write, is left alone") {
  Site site;
  const fs::path in = saved(site.folder() / "a.db.txt", forward_perf_key + "=A:1");
  const fs::path out = site.folder() / "a_1.1.0.udb";
  db(site, {"convert", in, out}, 0);
  {
    sqlite::Database running = sqlite::Database::open_copy(out);
    running.execute("PRAGMA journal_mode = WAL; CREATE TABLE notes (text)");
    CHECK_CONTAINS(db(site, {"convert", in, out}, 2).err, "-wal file");
  }
  CHECK_CONTAINS(db(site, {"convert", in, out}, 2).err, "notes.text");
}

TEST_CASE("a folder gets all of a command's files or none, and its perf-db in each format that it has") {
  Site site;
  const fs::path in = site.folder() / "in";
  const fs::path out = site.folder() / "out";
  saved(in / "a.HIP.fdb.txt", find_line(forward_key, "A", "1"));
  saved(in / "a.db.txt", forward_perf_key + "=A:new\n");
  saved(out / "a.db", "my notes");
  db(site, {"convert", in, out}, 2);
  CHECK(std::distance(fs::directory_iterator{out}, {}) == 1);
  miopen::write_perf_db({{forward_perf_key, {{"A", "old"}}}}, out / "a.db");
  fs::permissions(out / "a.db", fs::perms::owner_read | fs::perms::owner_write);
  CHECK_CONTAINS(db(site, {"convert", in, out}, 0).err, "now has new and not old");
  db(site, {"diff", in / "a.db.txt", out / "a.db"}, 0);
  CHECK(fs::status(out / "a.db").permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}

TEST_CASE("commands that write into one folder take turns, and each keeps the others' records") {
  Site site;
  const fs::path out = site.folder() / "out" / "a.fdb.txt";
  std::optional<FileBatch> batch{out.parent_path()};
  std::vector<Running> commands;
  for (const std::string time : {"2", "3", "4"}) {
    const fs::path in = saved(site.folder() / (time + ".fdb.txt"), find_line(forward_key, "S" + time, time));
    const Running& command = commands.emplace_back(site.start({"db", "convert", in, out}));
    wait_until("it waits", [&] { return contains(command.err(), "waiting for another command"); });
  }
  write_file(batch->draft_of(out.filename()), find_line(forward_key, "S1", "1"));
  batch->commit();
  batch.reset();
  for (Running& command : commands) CHECK(command.wait() == 0);
  CHECK(miopen::read_find_db(out, expect_no_flaw).at(forward_key).size() == 4);
  CHECK(std::distance(fs::directory_iterator{out.parent_path()}, {}) == 1);
}

}  // namespace
}  // namespace tunefarm::test
