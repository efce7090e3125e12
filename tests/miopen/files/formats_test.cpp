#include <cmath>

#include "common/base/process.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "miopen/files/kernels.h"
#include "miopen/files/names.h"
#include "miopen/files/rewrite.h"
#include "spec/problem/conv_keys.h"
#include "sysdb/sqlite.h"
#include "tests/miopen/files/samples.h"
#include "tests/support/pack_kernel.h"

namespace tunefarm::test {
namespace {

using namespace miopen;

Tables random_tables(std::uint64_t seed) {
  Random random{seed};
  const auto up_to = [&](std::uint64_t most) { return static_cast<std::int64_t>(1 + random.below(most)); };
  Tables tables;
  for (int i = 0; i < 40; ++i) {
    ConvProblem conv{.n = up_to(256), .c = 4 * up_to(64), .k = 4 * up_to(64), .groups = up_to(2)};
    conv.spatial_dim = 1 + up_to(2);
    conv.direction = static_cast<Direction>(random.below(3));
    conv.x = conv.w =
        conv.y = {static_cast<ConvType>(random.below(3)), conv.spatial_dim == 2 ? Layout::nhwc : Layout::ncdhw};
    for (std::size_t a = conv.first_axis(); a < 3; ++a)
      conv.axes.at(a) = {up_to(30), up_to(5), up_to(3) - 1, up_to(3), up_to(2)};
    for (std::int64_t count = up_to(4); count > 0; --count) {
      const std::string solver = fmt::format("Conv<{}-1>", random.below(6));
      const Millis time{std::exp(20 * random.uniform() - 14)};
      put_item(tables.find[find_key(conv)], {solver, time, up_to(1ULL << 40), static_cast<Algorithm>(random.below(5))});
      put_item(tables.perf[perf_key(conv)], {solver, fmt::format("ck::Xdl<{}, 'a'> 007[2]", up_to(999))});
    }
  }
  return tables;
}

std::vector<Kernel> kernels_in(const fs::path& path, const ReportFlaw& report) {
  std::vector<Kernel> kernels;
  read_kernel_db(path, report, [&](const Kernel& kernel) { kernels.push_back(kernel); });
  return kernels;
}

std::string find_refusal(const fs::path& path) {
  return message_of<InputError>([&] { read_find_db(path, expect_no_flaw); });
}

std::string shell_output(const std::string& script, const fs::path& folder) {
  const Finished finished = run_to_end({.arguments = {"sh", "-c", "cd \"$0\" && " + script, folder}});
  INFO(finished.output);
  REQUIRE(finished.status.ok());
  return finished.output;
}

TEST_CASE("a file's name gives its format, and its base gives its target") {
  for (const auto& [name, format, user] : {std::tuple{"gfx90a68.HIP.fdb.txt", Format::find_text, false},
                                           {"gfx90a68.OpenCL.fdb.txt.bz2", Format::find_text, false},
                                           {"gfx90a68.HIP.3_5_1_f322e9ab61.ufdb.txt", Format::find_text, true},
                                           {"gfx90a68.HIP.3_5_1_f322e9ab61.udb.txt", Format::perf_text, true},
                                           {"batchnorm_gfx90a68.db.txt", Format::perf_text, false},
                                           {"a.b/gfx90a68.db.bz2", Format::perf_sqlite, false},
                                           {"gfx90a68_1.1.0.udb", Format::perf_sqlite, true},
                                           {"gfx90a68.cd.updb.txt", Format::perf_legacy, true},
                                           {"gfx90a68.ukdb", Format::kernels, true}}) {
    INFO(name);
    const FileName parsed = file_name_of(name);
    CHECK(std::tie(parsed.base, parsed.format, parsed.user) == std::tuple{"gfx90a68", format, user});
    CHECK(parsed.compressed == contains(name, ".bz2"));
    CHECK(parsed.batch_norm == contains(name, "batchnorm"));
  }
  CHECK(file_name_of("gfx906_60.udb").base == "gfx906_60");
  CHECK(!parse_file_name("gfx90a68.HIP.3_5_1.ufdb.txt.time"));
  CHECK(system_file_name("gfx906_60", Format::find_text) == "gfx906_60.HIP.fdb.txt");
  for (const auto& [base, arch, units] : {std::tuple{"gfx906_60", "gfx906", 60},
                                          {"gfx90878", "gfx908", 120},
                                          {"gfx942130", "gfx942", 304},
                                          {"gfx90a_xnack6e", "gfx90a:xnack+", 110}}) {
    const Target target = target_of(base).value();
    CHECK(std::tie(target.arch, target.compute_units) == std::tuple{arch, units});
    CHECK(base_name(target) == base);
  }
  CHECK(target_of("gfx120020")->compute_units == 32);
  CHECK(target_of("old_gfx90a68_copy")->compute_units == 104);
  CHECK(target_of("gfx90a")->compute_units == 0);
  CHECK(!target_of("gfx777_60"));
}

TEST_CASE("tables survive every format exactly, and equal tables give equal bytes") {
  const ScratchFolder scratch;
  for (const std::uint64_t seed : {1, 2, 3}) {
    const Tables tables = random_tables(seed);
    for (const std::string name : {"a.fdb.txt", "a.ufdb.txt.bz2", "a.db.txt", "a.db", "a.db.bz2"}) {
      const fs::path file = scratch.path() / name;
      const bool find = contains(name, "fdb");
      const auto write = [&] { find ? write_find_db(tables.find, file) : write_perf_db(tables.perf, file); };
      write();
      CHECK((find ? read_find_db(file, expect_no_flaw) == tables.find
                  : read_perf_db(file, expect_no_flaw) == tables.perf));
      const std::string first = bytes_in(file);
      write();
      CHECK(bytes_in(file) == first);
    }
  }
}

TEST_CASE("the old find-db layout is written as the current one, fastest first") {
  const ScratchFolder scratch;
  const fs::path file =
      saved(scratch.path() / "a.fdb.txt", from_14_key +
                                              "=miopenConvolutionBwdDataAlgoGEMM:A,2.50,5000000000,rocBlas,not used;"
                                              "Z:4.1E-5,0,miopenConvolutionBwdDataAlgoFFT");
  write_find_db(read_find_db(file, expect_no_flaw), file);
  CHECK(bytes_in(file) == from_14_key +
                              "=Z:4.1e-05,0,miopenConvolutionBwdDataAlgoFFT;"
                              "A:2.5,5000000000,miopenConvolutionBwdDataAlgoGEMM\n");
}

TEST_CASE("each bad line and item is reported with its line, and the rest is read") {
  const ScratchFolder scratch;
  const Strings lines{
      "no equals sign",
      "",
      forward_key + "=" +
          join(Strings{forward_item("A", "1"), forward_item("A", "0.5"), "B", forward_item("C", "0.0"),
                       forward_item("D", "nan"), forward_item("E", "1,5"), "F:1,-1,miopenConvolutionFwdAlgoGEMM",
                       "G:1,0,miopenConvolutionBwdDataAlgoGEMM", "H:1,0,Winograd"},
               ";"),
      forward_key + "=" + forward_item("Z", "1"),
      "1-2-3=" + forward_item("A", "1"),
      from_13_key + "="};
  Flaws flaws;
  const FindDb db = read_find_db(saved(scratch.path() / "a.fdb.txt", join(lines, "\n")), flaws.report);
  CHECK(db == FindDb{{forward_key, {{"A", Millis{1}}, {"C", Millis{0}}}}});
  CHECK(flaws.seen == Strings{"1 malformed", "3 duplicate", "3 malformed", "3 impossible_time", "3 impossible_time",
                              "3 malformed", "3 malformed", "3 bad_algorithm", "3 bad_algorithm", "5 unknown_key",
                              "6 malformed", "4 duplicate"});
}

TEST_CASE("what an editor adds is read past, and reported because MIOpen would trip on it") {
  const ScratchFolder scratch;
  const std::string line = forward_perf_key + "=A:1,2";
  for (const std::string& text : {line + "\r\n", "\xEF\xBB\xBF" + line, line + " \n"}) {
    Flaws flaws;
    CHECK(read_perf_db(saved(scratch.path() / "a.db.txt", text), flaws.report) ==
          PerfDb{{forward_perf_key, {{"A", "1,2"}}}});
    CHECK(flaws.seen.size() == 1);
  }
  CHECK_CONTAINS(find_refusal(saved(scratch.path() / "a.fdb.txt",
                                    "\xFF\xFE"
                                    "8")),
                 "UTF-16");
  CHECK_CONTAINS(find_refusal(scratch.path() / "absent.fdb.txt"), "No such file");
}

TEST_CASE("no damage to a find-db loses a record in silence") {
  const ScratchFolder scratch;
  const fs::path file = scratch.path() / "a.fdb.txt";
  FindDb original = random_tables(4).find;
  original.erase(std::next(original.begin(), 4), original.end());
  write_find_db(original, file);
  const std::string text = bytes_in(file);
  const auto count_items = [](const FindDb& db) {
    std::size_t count = 0;
    for (const auto& [key, record] : db) count += record.size();
    return count;
  };
  Random random{5};
  for (int round = 0; round < 400; ++round) {
    std::string damaged = text;
    damaged[32 + random.below(text.size() - 32)] = std::string_view{"=:;,\n- x9\0", 10}[random.below(10)];
    Flaws flaws;
    const FindDb db = read_find_db(saved(file, damaged), flaws.report);
    INFO(damaged);
    CHECK((count_items(db) == count_items(original) || !flaws.seen.empty()));
  }
}

TEST_CASE("a damaged perf-db that is read whole and written again has every item that it had") {
  const ScratchFolder scratch;
  const fs::path file = scratch.path() / "a.db.txt";
  const std::string text = fmt::format("{0}=A:1;B:2\n{1}=A:3;C:4\n{0}=A:5;D:6\n{2}=A:7;A:8\n", forward_perf_key,
                                       backward_perf_key, biased_perf_key);
  // Each with the key of its line, told apart without the reader.
  const auto pieces_of = [](std::string_view all) {
    std::set<std::string> pieces;
    for (const std::string_view line : split(all, '\n')) {
      const std::string_view key = line.substr(0, line.find('='));
      for (const std::string_view item : split(line.substr(std::min(key.size() + 1, line.size())), ';')) {
        if (!item.empty() || key == line) pieces.insert(fmt::format("{}={}", key, item));
      }
    }
    return pieces;
  };
  Random random{8};
  for (int round = 0; round < 200; ++round) {
    std::string damaged = text;
    for (int i = 0; i < 2; ++i) damaged[random.below(text.size() - 1)] = "=:;,\nx9"[random.below(7)];
    INFO(damaged);
    rewrite_file(read_for_rewrite(saved(file, damaged), ignore_flaw), file);
    CHECK(pieces_of(bytes_in(file)) == pieces_of(damaged));
  }
}

TEST_CASE("a legacy perf-db's find keys become perf keys, and a clash is reported") {
  const ScratchFolder scratch;
  const fs::path file =
      saved(scratch.path() / "a.cd.pdb.txt", from_14_key + "=A:1;B:2\n" + from_13_key + "=A:9;B:2;C:3\n");
  Flaws flaws;
  const PerfDb db = read_perf_db(file, flaws.report);
  CHECK(db == PerfDb{{backward_perf_key, {{"A", "1"}, {"B", "2"}, {"C", "3"}}}});
  CHECK(flaws.seen == Strings{"2 shared_perf_key"});
  CHECK_CONTAINS(message_of<InputError>([&] { write_perf_db(db, file); }), "only read");
}

TEST_CASE("a format refuses what it cannot hold, and leaves no file") {
  const ScratchFolder scratch;
  const auto refusal = [&](const std::string& key, const char* config, const char* name) {
    return message_of<InputError>([&] { write_perf_db({{key, {{"A", config}}}}, scratch.path() / name); });
  };
  const std::string batch_norm_key = "2x32x3x32x32x1x1x1x0xNCHWxTrnxFP32x1";
  CHECK_CONTAINS(refusal(forward_perf_key, "a;b", "a.db.txt"), "cannot hold the config");
  CHECK_CONTAINS(refusal(forward_perf_key, "a\nb", "a.db.txt"), "cannot hold the config");
  CHECK_CONTAINS(refusal(forward_perf_key + "xTF32", "1", "a.db"), "no column");
  CHECK_CONTAINS(refusal(batch_norm_key, "1", "a.db"), "no column");
  CHECK_CONTAINS(
      message_of<InputError>([&] { write_find_db({{forward_key, {{"A;B"}}}}, scratch.path() / "a.fdb.txt"); }),
      "cannot hold");
  CHECK(fs::is_empty(scratch.path()));
  const PerfDb batch_norm{{batch_norm_key, {{"BnFwd", "1"}}}};
  write_perf_db(batch_norm, scratch.path() / "batchnorm_a.db.txt");
  CHECK(read_perf_db(scratch.path() / "batchnorm_a.db.txt", expect_no_flaw) == batch_norm);
}

TEST_CASE("bzip2 files of several streams are read, and damaged ones are refused") {
  const ScratchFolder scratch;
  const FindDb db = random_tables(6).find;
  write_find_db(db, scratch.path() / "a.fdb.txt.bz2");
  shell_output(
      "bunzip2 a.fdb.txt.bz2 && (head -c 999 a.fdb.txt | bzip2; tail -c +1000 a.fdb.txt | bzip2) >b.fdb.txt.bz2",
      scratch.path());
  CHECK(read_find_db(scratch.path() / "b.fdb.txt.bz2", expect_no_flaw) == db);
  const std::string packed = bytes_in(scratch.path() / "b.fdb.txt.bz2");
  const fs::path bad = scratch.path() / "bad.fdb.txt.bz2";
  CHECK_CONTAINS(find_refusal(saved(bad, packed.substr(0, packed.size() - 3))), "cut short");
  CHECK_CONTAINS(find_refusal(saved(bad, packed + "junk")), "damaged");
  CHECK_CONTAINS(find_refusal(saved(bad, "plain text")), "not compressed");
  CHECK_CONTAINS(find_refusal(saved(scratch.path() / "bad.fdb.txt", packed)), "add .bz2");
}

TEST_CASE("an SQLite perf-db is read with its write-ahead log, and its bad rows are reported") {
  const ScratchFolder scratch;
  const fs::path file = scratch.path() / "a_1.1.0.udb";
  write_perf_db({{forward_perf_key, {{"A", "1"}}}, {backward_perf_key, {{"A", "2"}}}}, file);
  // It stays open, as in a running MIOpen.
  sqlite::Database writer = sqlite::Database::open_copy(file);
  writer.execute(R"(PRAGMA journal_mode = WAL; UPDATE config SET in_h = 'tall' WHERE direction = 'B';
                    INSERT INTO perf_db (solver, config, params) VALUES ('B', 2, 'new'), ('C', 77, '1'))");
  Flaws flaws;
  CHECK(read_perf_db(file, flaws.report) == PerfDb{{forward_perf_key, {{"A", "1"}, {"B", "new"}}}});
  CHECK(flaws.seen == Strings{"1 malformed", "4 malformed"});
  writer.execute("DROP TABLE config");
  CHECK_CONTAINS(message_of<InputError>([&] { read_perf_db(file, expect_no_flaw); }), "no table config");
}

TEST_CASE("a kernel db keeps the first of each kernel, and damaged ones are reported") {
  const ScratchFolder scratch;
  const Kernel small = pack_kernel("b.s.o", " -mcpu=gfx90a", {"abc"});
  const Kernel large = pack_kernel("a.cl.o", " -DX='1'", {std::string(100'000, '\0')});
  CHECK(small == Kernel{"b.s.o", " -mcpu=gfx90a", {"abc"}, "900150983cd24fb0d6963f7d28e17f72", 0});
  CHECK(large.uncompressed_size == 100'000);
  const Kernel wrong{"c", "", small.blob, large.md5, 0};
  const Kernel overflowing{"d", "", large.blob, large.md5, 10};
  CHECK_CONTAINS(kernel_damage(overflowing).value(), "more than the limit of 10 bytes");
  for (const char* const name : {"a.kdb", "a.kdb.bz2"}) {
    const auto produce = [&](const VisitKernel& add) {
      for (const Kernel& each : {small, large, pack_kernel(small.name, small.arguments, {"x"}), wrong, overflowing})
        add(each);
    };
    CHECK(write_kernel_db(scratch.path() / name, produce) == 4);
    Flaws flaws;
    CHECK(kernels_in(scratch.path() / name, flaws.report) == std::vector{large, small});
    CHECK(flaws.seen == Strings{"3 malformed", "4 malformed"});
  }
  CHECK_CONTAINS(message_of<InputError>([&] { kernels_in(saved(scratch.path() / "b.kdb", "text"), expect_no_flaw); }),
                 "cannot be read as a kernel db");
}

}  // namespace
}  // namespace tunefarm::test
