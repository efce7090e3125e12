#include "common/base/text.h"
#include "miopen/files/kernels.h"
#include "miopen/files/names.h"
#include "tests/coordinator/store/releases/shelf.h"
#include "tests/support/pack_kernel.h"

namespace tunefarm::test {
namespace {

std::vector<miopen::Kernel> kernels_in(const fs::path& path) {
  std::vector<miopen::Kernel> kernels;
  miopen::read_kernel_db(
      path, [](const miopen::Flaw& flaw) { FAIL_CHECK(flaw.describe()); },
      [&](const miopen::Kernel& kernel) { kernels.push_back(kernel); });
  return kernels;
}

void put_kernels(const fs::path& path, const std::vector<miopen::Kernel>& kernels) {
  miopen::write_kernel_db(path, [&](const miopen::VisitKernel& add) { std::ranges::for_each(kernels, add); });
}

}  // namespace

TEST_CASE("every real database survives import and export, but for what is reported") {
  const fs::path folder = shared_data("miopen/db");
  if (skipped_without(folder)) return;
  Site site;
  const auto ignore = [](const miopen::Flaw&) {};
  for (const fs::path& file : fs::directory_iterator{folder}) {
    CAPTURE(file);
    const Result imported = succeed(site, {"import", file});
    const std::string out = succeed(site, {"export", "--out", site.folder() / file.filename()}).out;
    const std::vector<std::string_view> written = words(out);
    if (miopen::file_name_of(file).format != miopen::Format::find_text) {
      REQUIRE(written.size() == 2);
      const miopen::PerfDb original = miopen::read_perf_db(file, ignore);
      for (const std::string_view path : written) CHECK((miopen::read_perf_db(path, ignore) == original));
      continue;
    }
    miopen::FindDb expected = miopen::read_find_db(file, ignore);
    if (const auto zeros = miopen::remove_items(expected, [](auto&, auto& item) { return item.time == Millis{0}; })) {
      CHECK_CONTAINS(imported.err, fmt::format("left out the {} items with no measurement", zeros));
      CHECK(std::ranges::count(imported.err, '\n') < 5);
    }
    REQUIRE(written.size() == 1);
    CHECK((miopen::read_find_db(written[0], ignore) == expected));
  }
}

TEST_CASE("an import pairs times with configs, and says what it leaves out") {
  Site site;
  const fs::path in = shelve(site, "in",
                             {{find_name, found(forward, {{"A", 2}, {"B", 0}}) + "junk\n"},
                              {"gfx90a68.HIP.3_3_0_abc.ufdb.txt", found(forward, {{"A", 3}})},
                              {perf_name, tuned("A:1,'2\";C:x y")}});
  const Result imported = succeed(site, {"import", in, "--name", "amd"});
  CHECK_CONTAINS(imported.err, "gfx90a68.HIP.fdb.txt:1: B has a time of 0");
  CHECK_CONTAINS(imported.err, "gfx90a68.HIP.fdb.txt:2");
  CHECK_CONTAINS(imported.err, "replaces 1 item of earlier files");

  const std::vector<Row> records = site.table({"best", "--campaign", "amd"});
  REQUIRE(records.size() == 2);
  CHECK(std::tie(records[0].at("config"), records[0].at("time_ms")) == std::tuple{"1,'2\"", "3"});
  CHECK(std::tie(records[1].at("config"), records[1].at("time_ms")) == std::tuple{"x y", ""});
  CHECK(records[0].at("origin") == "imported");
  CHECK_CONTAINS(succeed(site, {"export", "--format", "miopen", "--out", site.folder() / "out"}).err, "--base lays");
  CHECK(text_of(site.folder() / "out" / perf_name) == text_of(in / perf_name));
  CHECK(site.run({"export", "--format", "native", "--out", site.folder() / "out"}).status == 1);
}

TEST_CASE("an import that fails stores nothing") {
  Site site;
  const fs::path in = shelve(site, "in",
                             {{find_name, found(forward, {{"A", 2}})},
                              {"gfx942130.db", "no database"},
                              {"mine.HIP.fdb.txt", found(forward, {{"A", 2}})},
                              {"gfx906_60.db.txt", "junk\n"}});
  CHECK_CONTAINS(refusal(site, {"import", in / find_name, in / "gfx942130.db"}), "gfx942130.db");
  CHECK_CONTAINS(refusal(site, {"import", in / "gfx906_60.db.txt"}), "no record to import");
  CHECK_CONTAINS(refusal(site, {"import", in / "absent.db"}), "No such file");
  CHECK_CONTAINS(refusal(site, {"import", in / "mine.HIP.fdb.txt"}), "give --target");
  CHECK_CONTAINS(refusal(site, {"best"}), "no campaign yet");
  succeed(site, {"import", in / "mine.HIP.fdb.txt", "--target", "gfx90a:xnack+:110"});
  CHECK_CONTAINS(succeed(site, {"export", "--out", in / "out"}).out, "gfx90a_xnack6e.HIP.fdb.txt");
}

TEST_CASE("an export over a base is a complete replacement, and the same bytes each time") {
  Site site;
  const fs::path base = shelve(site, "base",
                               {{"gfx120020.HIP.fdb.txt", found(forward, {{"A", 1}, {"B", 5}, {"Zero", 0}}) +
                                                              found(other_forward, {{"Zero", 0}})},
                                {"gfx120020.db.txt", tuned("A:old;B:kept")},
                                {"gfx908.tn.model", "heuristics"},
                                {find_name, "another GPU's"}});
  const miopen::Kernel theirs = miopen::pack_kernel("a.o", " -O3", {"theirs"});
  const miopen::Kernel replaced = miopen::pack_kernel("b.o", " -O3", {"old"});
  const miopen::Kernel ours = miopen::pack_kernel("b.o", " -O3", {"ours"});
  put_kernels(base / "gfx1200.kdb", {theirs, replaced});
  const fs::path in = shelve(
      site, "in", {{"gfx1200_32.HIP.fdb.txt", found(forward, {{"A", 2}})}, {"gfx1200_32.db.txt", tuned("A:new")}});
  put_kernels(in / "gfx1200_32.ukdb", {ours});
  succeed(site, {"import", in});

  const fs::path out = site.folder() / "out";
  const Result exported = succeed(site, {"export", "--base", base, "--out", out});
  CHECK(text_of(out / "gfx120020.HIP.fdb.txt") ==
        found(other_forward, {{"Zero", 0}}) + found(forward, {{"A", 2}, {"B", 5}}));
  CHECK(text_of(out / "gfx120020.db.txt") == tuned("A:new;B:kept"));
  CHECK(kernels_in(out / "gfx120020.kdb") == std::vector{theirs, ours});
  for (const char* name : {"gfx908.tn.model", find_name, "gfx1200.kdb"})
    CHECK(text_of(out / name) == text_of(base / name));
  CHECK_CONTAINS(exported.err, "MIOPEN_SYSTEM_DB_PATH=" + fs::canonical(out).string());
  CHECK_CONTAINS(exported.err, "MIOPEN_FIND_MODE=NORMAL");

  succeed(site, {"export", "--base", base, "--out", site.folder() / "again"});
  for (const fs::path& file : fs::directory_iterator{out}) {
    CHECK((text_of(file) == text_of(site.folder() / "again" / file.filename())));
  }
  CHECK_CONTAINS(refusal(site, {"export", "--base", base, "--out", base / "inside"}), "must be outside");
  CHECK_CONTAINS(refusal(site, {"export", "--base", site.folder(), "--out", out}), "holds none of MIOpen's");
  CHECK_CONTAINS(refusal(site, {"export", "--base", base, "--format", "native", "--out", out}), "for --format miopen");
  CHECK_CONTAINS(succeed(site, {"export", "--base-name", "gfx1201_x", "--out", out}).out, "gfx1201_x.db.txt");
}

TEST_CASE("keys that cannot be interpreted go through an import, and all else that is unreadable through a base") {
  Site site;
  const std::string times = found("3-300-300-7x7-64-150-150-8-2x2-2x2-1x1-0-NCHW-FP32-F", {{"A", 2}});
  const std::string configs = "2x8x14x14x1x1x1x1x16x4x0x0x0x2x2x0x1x1x0x1x1xNCHWxFP32xF=A:biased\n";
  succeed(site, {"import", shelve(site, "in", {{find_name, times}, {perf_name, configs}})});
  const std::string installed = found(forward, {{"A", 1}}) + "junk\nmore junk\n";
  const fs::path out = site.folder() / "out";
  const Result exported =
      succeed(site, {"export", "--base", shelve(site, "base", {{find_name, installed}}), "--out", out});
  CHECK_CONTAINS(exported.err, "2 faults of the kind malformed");
  CHECK(text_of(out / find_name) == times + installed);
  CHECK(text_of(out / perf_name) == configs);
  succeed(site, {"db", "diff", out / perf_name, out / "gfx90a68.db"});
}

TEST_CASE("an export is merged into the user's own files, and a new base takes the place of the old one") {
  Site site;
  const miopen::Kernel users = miopen::pack_kernel("a.o", "", {"user's"});
  const miopen::Kernel ours = miopen::pack_kernel("b.o", "", {"ours"});
  const miopen::Kernel hidden = miopen::pack_kernel("c.o", "", {"for the whole architecture"});
  const miopen::Kernel old_kernel = miopen::pack_kernel("d.o", "", {"old"});
  constexpr auto other_gpu = "gfx906_60.HIP.fdb.txt";
  const fs::path out = shelve(
      site, "out", {{find_name, found(forward, {{"User", 3}}) + "junk\n"}, {other_gpu, found(forward, {{"User", 1}})}});
  miopen::write_perf_db({{forward_perf, {{"User", "u"}}}}, out / "gfx90a68.db");
  put_kernels(out / "gfx90a68.kdb", {users});
  put_kernels(out / "gfx90a.kdb", {hidden});
  const fs::path old_base = shelve(site, "old",
                                   {{find_name, found(forward, {{"Old", 4}})},
                                    {perf_name, tuned("Old:o")},
                                    {other_gpu, found(forward, {{"Old", 2}})},
                                    {"old.model", "old"},
                                    {"both.model", "old"}});
  put_kernels(old_base / "gfx90a68.kdb", {old_kernel});
  const fs::path in = shelve(site, "in", {{find_name, found(forward, {{"A", 2}})}, {perf_name, tuned("A:a")}});
  put_kernels(in / "gfx90a68.kdb", {ours});
  succeed(site, {"import", in});
  for (int run = 0; run < 2; ++run) {
    succeed(site, {"export", "--base", old_base, "--out", out});
    CHECK(text_of(out / find_name) == found(forward, {{"A", 2}, {"User", 3}, {"Old", 4}}) + "junk\n");
    CHECK(text_of(out / perf_name) == tuned("A:a;Old:o;User:u"));
    CHECK(text_of(out / other_gpu) == found(forward, {{"User", 1}, {"Old", 2}}));
    CHECK(kernels_in(out / "gfx90a68.kdb") == std::vector{users, ours, hidden, old_kernel});
  }

  succeed(site, {"import", shelve(site, "more", {{find_name, found(other_forward, {{"B", 1}})}})});
  succeed(site, {"export", "--out", out});
  CHECK(text_of(out / perf_name) == tuned("A:a;Old:o;User:u"));
  const fs::path new_base = shelve(site, "new", {{find_name, found(forward, {{"New", 5}})}, {"both.model", "new"}});
  succeed(site, {"export", "--base", new_base, "--out", out});
  CHECK(text_of(out / find_name) ==
        found(other_forward, {{"B", 1}}) + found(forward, {{"A", 2}, {"User", 3}, {"New", 5}}) + "junk\n");
  CHECK(text_of(out / perf_name) == tuned("A:a;User:u"));
  succeed(site, {"db", "diff", out / perf_name, out / "gfx90a68.db"});
  CHECK(text_of(out / other_gpu) == found(forward, {{"User", 1}}));
  CHECK(kernels_in(out / "gfx90a68.kdb") == std::vector{users, ours, hidden});
  CHECK(text_of(out / "both.model") == "new");
  CHECK(!fs::exists(out / "old.model"));
}

TEST_CASE("an export that cannot merge into one file changes none") {
  Site site;
  const fs::path in = shelve(site, "in", {{find_name, found(forward, {{"A", 2}})}, {perf_name, tuned("A:a")}});
  succeed(site, {"import", in});
  const fs::path base = shelve(site, "base", {{find_name, found(forward, {{"B", 1}})}, {"a.model", "AMD's"}});
  for (const char* name : {find_name, "gfx90a68.db", "gfx90a68.kdb", "a.model", ".tunefarm-ledger"}) {
    const fs::path out = shelve(site, fmt::format("with{}", name).c_str(), {{name, "my notes"}});
    const std::string message = refusal(site, {"export", "--base", base, "--out", out});
    CHECK_CONTAINS(message, (out / name).string());
    CHECK_CONTAINS(message, "left as it is");
    CHECK(text_of(out / name) == "my notes");
    CHECK(std::distance(fs::directory_iterator{out}, {}) == 1);
  }
  const fs::path two = shelve(site, "two", {{perf_name, tuned("User:text")}});
  miopen::write_perf_db({{forward_perf, {{"User", "sqlite"}}}}, two / "gfx90a68.db");
  CHECK_CONTAINS(refusal(site, {"export", "--out", two}), "differ in 1 config");
  fs::create_symlink(base / find_name, shelve(site, "linked", {}) / find_name);
  CHECK_CONTAINS(refusal(site, {"export", "--base", base, "--out", site.folder() / "linked"}), "link into --base");
}

TEST_CASE("a database's problems can be enqueued for retuning") {
  Site site;
  const fs::path in =
      shelve(site, "in", {{find_name, found(other_forward, {{"A", 2}, {"B", 3}})}, {perf_name, tuned("A:1")}});
  CHECK(site.table({"import", in, "--retune"}).at(0).at("problems") == "2");
  CHECK_CONTAINS(succeed(site, {"status"}).out, "worker for miopen:gfx90a:104");
  CHECK(site.table({"best", "--all"}).empty());
}

}  // namespace tunefarm::test
