#include "tests/miopen/files/commands.h"

#include "miopen/files/kernels.h"
#include "tests/support/pack_kernel.h"

namespace tunefarm::test {
namespace {

TEST_CASE("db names its subcommands, and refuses what has no meaning") {
  Site site;
  const fs::path find = saved(site.folder() / "a.fdb.txt", forward_key + "=" + forward_item("A", "1"));
  const fs::path perf = saved(site.folder() / "b.db.txt", forward_perf_key + "=A:1");
  CHECK_CONTAINS(db(site, {}, 2).err, "convert, merge, diff, check");
  CHECK_CONTAINS(db(site, {"chekc"}, 2).err, "did you mean 'check'");
  CHECK_CONTAINS(db(site, {"check"}, 2).err, "tunefarm db check --help");
  CHECK_CONTAINS(db(site, {"check", saved(site.folder() / "notes.txt", "")}, 2).err, "the format follows the name");
  CHECK_CONTAINS(db(site, {"convert", find, site.folder() / "a.db"}, 2).err, "has nothing for");
  CHECK_CONTAINS(db(site, {"convert", find, site.folder() / "a.tfdb"}, 2).err, "solvers' sources");
  CHECK_CONTAINS(
      db(site, {"convert", saved(site.folder() / "c.db.txt", bytes_in(find)), site.folder() / "c.db"}, 2).err,
      "no record in it could be read");
  CHECK_CONTAINS(db(site, {"diff", find, perf}, 2).err, "cannot be compared");
  CHECK_CONTAINS(db(site, {"merge", find, find, "--out", find}, 2).err, "is an input");
  CHECK_CONTAINS(db(site, {"check", find, "--fix", "--out", site.folder()}, 2).err, "is an input");
}

TEST_CASE("db check lists faults, and --fix writes a clean copy and leaves the input") {
  Site site;
  const std::string text = "junk\n" + forward_key + "=" + forward_item("A", "0") + ";" + forward_item("B", "2") + "\n";
  const fs::path file = saved(site.folder() / "a.fdb.txt", text);
  CHECK(db_rows(site, {"check", file, "--fix", "--out", site.folder() / "clean"}, 1, {"line", "kind"}) ==
        Strings{"1 malformed", "2 impossible_time"});
  CHECK(bytes_in(file) == text);
  CHECK(bytes_in(site.folder() / "clean/a.fdb.txt") == forward_key + "=" + forward_item("B", "2") + "\n");
  CHECK(db(site, {"check", site.folder() / "clean", "--json"}, 0).out == "[]\n");
}

TEST_CASE("db check finds files that disagree, once each, and an unreadable file hides nothing") {
  Site site;
  const fs::path folder = site.folder() / "db";
  const fs::path find =
      saved(folder / "a.HIP.fdb.txt", forward_key + "=" + forward_item("A", "1") + ";" + forward_item("Fixed", "2"));
  const fs::path perf = saved(folder / "a.db.txt", backward_perf_key + "=A:1");
  const Strings both{"disagreement " + backward_perf_key, "disagreement " + forward_key};
  for (const fs::path& path : {find, perf, folder}) {
    CHECK(std::ranges::is_permutation(db_rows(site, {"check", path}, 1, {"kind", "key"}), both));
  }
  saved(folder / "0.kdb", "no database");
  CHECK(db_rows(site, {"check", folder}, 1, {"kind"}) == Strings{"malformed", "disagreement", "disagreement"});
}

TEST_CASE("db check finds the perf configs that our solvers no longer accept") {
  Site site;
  const fs::path manifest = own_manifest(site.folder(), "[8, 32]");
  const fs::path perf =
      saved(site.folder() / "gfx90a68.db.txt",
            forward_perf_key + "=Mine:32;ConvDirect:1;ConvAsm1x1U:any\n" + backward_perf_key + "=Mine:8\n");
  const fs::path clean = site.folder() / "clean.db.txt";
  const Result result = db(site, {"check", perf, "--manifest", manifest, "--fix", "--out", clean}, 1);
  CHECK_CONTAINS(result.out, "it breaks a constraint [invalid_config]");
  CHECK_CONTAINS(result.out, "ConvDirect no longer accepts the config '1'");
  CHECK(bytes_in(clean) == backward_perf_key + "=Mine:8\n" + forward_perf_key + "=ConvAsm1x1U:any\n");

  const fs::path native = saved_native(native_sample(manifest, "8", 1, ""), site.folder() / "a.tfdb");
  db(site, {"check", native}, 0);
  const fs::path newer = own_manifest(site.folder() / "newer", "[4]");
  CHECK_CONTAINS(db(site, {"check", native, "--manifest", newer, "--fix", "--out", site.folder() / "b.tfdb"}, 1).out,
                 "8 is no value of TILE");
  const SystemDb fixed = read_native(site.folder() / "b.tfdb");
  CHECK((fixed.records.empty() && fixed.objects.empty()));
}

TEST_CASE("two nodes' user folders merge into one of system files, and db diff shows what changed") {
  Site site;
  const auto node = [&](const char* name, const std::string& items, const std::string& config) {
    const fs::path folder = site.folder() / name;
    saved(folder / "gfx90a68.HIP.3_3_0_abc.ufdb.txt", forward_key + "=" + items);
    saved(folder / "gfx90a68.HIP.3_3_0_abc.udb.txt", forward_perf_key + "=A:" + config);
    miopen::write_kernel_db(folder / "gfx90a68.ukdb",
                            [&](const auto& add) { add(miopen::pack_kernel("k.o", "", {config})); });
    return folder;
  };
  const fs::path first = node("first", forward_item("A", "1"), "quick");
  const fs::path second = node("second", forward_item("A", "2") + ";" + forward_item("B", "3"), "slow");
  const fs::path out = site.folder() / "out";
  CHECK(db_rows(site, {"merge", first, second, "--out", out}, 0,
                {"kind", "kept_time_ms", "kept_config", "dropped_config"}) ==
        Strings{"find 1  ", "perf 1 quick slow", "kernel   "});
  CHECK(bytes_in(out / "gfx90a68.HIP.fdb.txt") ==
        forward_key + "=" + forward_item("A", "1") + ";" + forward_item("B", "3") + "\n");
  CHECK(db_rows(site, {"diff", first, out}, 1, {"change", "kind", "new_time_ms"}) ==
        Strings{"added find 3", "changed kernel "});
  CHECK(db_rows(site, {"diff", out / "gfx90a68.db.txt", second}, 1, {"old_config", "new_config"}) ==
        Strings{"quick slow"});
  db(site, {"merge", first, second, "--out", out, "--keep", "newest"}, 0);
  CHECK(db(site, {"diff", second, out}, 0).out.empty());
}

TEST_CASE("native files merge with their code, and convert to MIOpen's formats") {
  Site site;
  const fs::path manifest = own_manifest(site.folder(), "[4, 8]");
  const fs::path recent =
      saved_native(native_sample(manifest, "4", 2, "2026-02-01T00:00:00Z"), site.folder() / "a.tfdb");
  SystemDb sample = native_sample(manifest, "8", 1, "2026-01-01T00:00:00Z");
  const fs::path quick = saved_native(sample, site.folder() / "b.tfdb");
  const fs::path out = site.folder() / "out.tfdb";
  for (const auto& [rule, winner] : {std::pair{"fastest", quick}, {"newest", recent}}) {
    db(site, {"merge", recent, quick, "--out", out, "--keep", rule}, 0);
    CHECK(bytes_in(out) == bytes_in(winner));
  }
  CHECK(db_rows(site, {"diff", recent, quick}, 1, {"kind", "old_config", "new_config"}) == Strings{"record 4 8"});
  const fs::path perf = site.folder() / "b.db.txt";
  db(site, {"convert", quick, perf}, 0);
  CHECK(bytes_in(perf) == forward_perf_key + "=Mine:8\n");
  db(site, {"diff", quick, perf}, 0);
  db(site, {"diff", perf, recent}, 1);
  sample.target.compute_units = 110;
  CHECK_CONTAINS(db(site, {"merge", recent, saved_native(sample, quick), "--out", out}, 2).err, "another target");
}

TEST_CASE("db coverage weighs hits and misses by their calls") {
  Site site;
  const std::string call =
      "MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver conv -n 4 -c 8 -H 14 -W 14 -k 16 "
      "-y 1 -x 1 -p 0 -q 0 -u 2 -v 2 -l 1 -j 1 -m conv -g 1 -F ";
  const fs::path log = saved(site.folder() / "app.log",
                             fmt::format("{0}1 -t 1\n{0}2 -t 1\n{0}1 -t 1\n{0}1 -t 1\nMIOpenDriver gemm -m 8\n", call));
  const fs::path folder = site.folder() / "db";
  saved(folder / "a.fdb.txt", forward_key + "=" + forward_item("Zero", "0") + ";" + forward_item("A", "2"));
  const fs::path perf = saved(folder / "a.db.txt", forward_perf_key + "=A:7\n" + backward_perf_key + "=A:1");
  CHECK(db_rows(site, {"coverage", folder, log}, 0, {"verdict", "weight", "solver", "config"}) ==
        Strings{"miss 1  ", "hit 3 A 7", "unsupported 1  "});
  CHECK_CONTAINS(db(site, {"coverage", folder, log}, 0).out, "3 of 4 calls hit (75%), 1 of 2 problems");
  CHECK_CONTAINS(db(site, {"coverage", perf, log}, 0).out, "4 of 4 calls hit");
  const fs::path native =
      saved_native(native_sample(own_manifest(site.folder(), "[8]"), "8", 1, ""), site.folder() / "a.tfdb");
  CHECK_CONTAINS(db(site, {"coverage", native, log}, 0).out, "3 of 5 calls hit");
}

TEST_CASE("MIOpen's own files convert with no record lost or changed") {
  const fs::path real = shared_data("miopen/db");
  if (skipped_without(real)) return;
  Site site;
  for (const auto& [name, copy, written] : {std::tuple{"gfx803_36.cd.pdb.txt", "a.db", "926 records, 1509 items"},
                                            {"gfx900_56.OpenCL.fdb.txt.bz2", "a.fdb.txt", "1711 records, 4608 items"},
                                            {"gfx90a68.HIP.fdb.txt.bz2", "a.fdb.txt", "10109 records, 33984 items"},
                                            {"gfx942130.HIP.fdb.txt.bz2", "a.fdb.txt", "9600 records, 37792 items"},
                                            {"old_gfx90a68.HIP.fdb.txt", "a.fdb.txt", "4 records, 16 items"},
                                            {"usr_gfx90a68.HIP.fdb.txt", "a.fdb.txt", "4 records, 12 items"}}) {
    // The writer compares what it reads back.
    const std::string log = db(site, {"convert", real / name, site.folder() / name / copy}, 0).err;
    CHECK_CONTAINS(log, written);
    CHECK(std::ranges::count(log, '\n') <= 2);
  }
}

TEST_CASE("MIOpen's SQLite perf-db converts to what its own converter gives, and back") {
  const fs::path real = shared_data("miopen/db");
  if (skipped_without(real)) return;
  Site site;
  for (const auto& [from, to] : {std::pair{"gfx942130.db", "gfx942130.db.txt"}, {"gfx942130.db.txt", "gfx942130.db"}}) {
    const fs::path out = site.folder() / to;
    CHECK_CONTAINS(db(site, {"convert", real / fmt::format("{}.bz2", from), out}, 0).err, "9393 records, 21058 items");
    db(site, {"diff", real / fmt::format("{}.bz2", to), out}, 0);
  }
}

TEST_CASE("db check finds the zero times in AMD's find-db, and nothing in a sound pair of files") {
  const fs::path real = shared_data("miopen/db");
  if (skipped_without(real)) return;
  Site site;
  CHECK(db_rows(site, {"check", real / "gfx90a68.HIP.fdb.txt.bz2"}, 1, {"kind"}) == Strings(57, "impossible_time"));
  CHECK_CONTAINS(db(site, {"check", real / "gfx942130.HIP.fdb.txt.bz2"}, 0).err, "gfx942130.db.txt.bz2");
}

}  // namespace
}  // namespace tunefarm::test
