#include "common/base/text.h"
#include "sysdb/native.h"
#include "tests/support/site.h"
#include "tests/support/test.h"
#include "tests/support/toy.h"

namespace tunefarm::test {
namespace {

// Hundreds of times the kernel's own work, so that no load on the machine can hide it.
constexpr auto dawdle = "for (volatile int k = 0; k < 4000; k = k + 1) {}";

Toy small_toy(std::string epilogue = "") { return {.blocks = "[8]", .epilogue = std::move(epilogue)}; }

Result tune(Site& site, const Toy& toy, const Arguments& more = {}) {
  Arguments command{"run", toy.write(site.folder()), "--backend", "host", "--workers", "1"};
  command.insert(command.end(), more.begin(), more.end());
  return site.run(command);
}

// The rows of a command that must end with `status`.
std::vector<Row> rows_of(const Result& result, int status) {
  INFO(result.out << result.err);
  REQUIRE(result.status == status);
  return parse_csv(result.out);
}

Result compare(Site& site, const Toy& toy, const fs::path& db, const Arguments& more = {}) {
  Arguments command{"compare", toy.write(site.folder()), "--against", db, "--backend", "host", "--csv"};
  command.insert(command.end(), {"--max-slowdown", "1000%"});
  command.insert(command.end(), more.begin(), more.end());
  return site.run(command);
}

fs::path only_file_in(const fs::path& folder) {
  return fs::directory_iterator { folder } -> path();
}

}  // namespace

TEST_CASE("reproduce repeats passed and rejected trials from the store alone, and keeps what a debugger needs") {
  Site site;
  const Toy toy{.blocks = "[8]",
                .flaws = "[0, 1, 2]",
                .epilogue = "if (FLAW == 1 && i == 7) y[i] += 1;\n#if FLAW == 2\n#error unfinished\n#endif"};
  REQUIRE(tune(site, toy).status == 0);
  fs::remove(site.folder() / "twice.hip");
  const std::vector<Row> trials = site.table({"trials"});
  std::map<std::string, std::string> by_status;
  for (const Row& trial : trials) by_status[trial.at("status")] = trial.at("trial");

  CHECK(rows_of(site.run({"reproduce", by_status.at("ok"), "--csv"}), 0).at(1).at("status") == "ok");
  const Result uncompiled = site.run({"reproduce", by_status.at("compile_failed")});
  CHECK(uncompiled.status == 1);
  CHECK_CONTAINS(uncompiled.out, "unfinished");

  const fs::path kept = site.folder() / "it's kept";
  const auto runs = rows_of(site.run({"reproduce", by_status.at("wrong_output"), "--out", kept, "--csv"}), 1);
  CHECK(runs.at(1).at("status") == "wrong_output");
  // The log quotes the element's value, which the seed decides.
  CHECK(runs.at(1).at("log") == runs.at(0).at("log"));
  CHECK_CONTAINS(read_file(kept / "source.hip", 1 << 20), "unfinished");
  CHECK_CONTAINS(read_file(kept / "options.txt", 1 << 20), "-DFLAW=1\n");
  CHECK(read_file(kept / "code.so", 1 << 24).starts_with("\177ELF"));
  CHECK(fs::exists(kept / "solver/twice.toml"));
  CHECK_CONTAINS(run_to_end({.arguments = {kept / "replay"}}).output, "wrong_output");

  CHECK(site.table({"trials"}) == trials);
  CHECK(site.run({"reproduce", by_status.at("ok"), "--out", kept}).status == 2);
  CHECK(site.run({"reproduce", "99999"}).status == 2);
  CHECK(site.run({"reproduce", "first"}).status == 2);
}

TEST_CASE("a revalidation reports what got slower and what broke, and export tells of both") {
  Site site;
  const fs::path out = site.folder() / "db";
  Toy toy = small_toy();
  toy.problems = R"(["twice n=256", "twice n=128"])";
  REQUIRE(tune(site, toy).status == 0);

  toy.epilogue = fmt::format("if (n == 128) y[i] += 1; {}", dawdle);
  REQUIRE(site.run({"submit", toy.write(site.folder())}).status == 0);
  CHECK(site.table({"best", "--all"}).at(0).at("stale") == "source");
  CHECK_CONTAINS(site.run({"export", "--all", "--out", out}).err, "left out of the export: 2 stale records");
  CHECK_CONTAINS(site.run({"status"}).err, "2 records are stale");

  const auto fates = rows_of(tune(site, toy, {"--revalidate", "--find-only", "--csv"}), 1);
  REQUIRE(fates.size() == 2);
  CHECK(fates[0].at("verdict") == "slower");
  CHECK(fates[1].at("verdict") == "broke");
  CHECK_CONTAINS(fates[1].at("reason"), "wrong_output");
  CHECK_CONTAINS(site.run({"export", "--all", "--out", out}).err, "1 record that broke");
  CHECK(read_native(only_file_in(out)).records.size() == 1);
  CHECK_CONTAINS(site.run({"export", "--campaign", "1", "--out", out}).err, "1 record broke");

  const fs::path manifest = site.folder() / "twice.toml";
  std::string text = read_file(manifest, 4096);
  write_file(manifest, text.replace(text.find("n >= 8"), 6, "n < 200"));
  const auto narrowed =
      rows_of(site.run({"run", site.folder() / "toy.toml", "--backend", "host", "--revalidate", "--csv"}), 1);
  CHECK_CONTAINS(narrowed.at(0).at("reason"), "no longer applies");
}

TEST_CASE("compare fails on what is slower, wrong, missing or dropped, and changes no record") {
  Site site;
  const fs::path db = site.folder() / "db";
  Toy toy = small_toy();
  toy.problems = R"(["twice n=256", "twice n=128"])";
  REQUIRE(tune(site, toy, {"--out", db}).status == 0);
  const std::vector<Row> records = site.table({"best"});
  const std::vector<Row> current = site.table({"best", "--all"});

  toy.epilogue = fmt::format("if (n == 128) y[i] += 1; {}", dawdle);
  const auto worse = rows_of(compare(site, toy, db), 1);
  CHECK(worse.at(0).at("verdict") == "slower");
  CHECK(worse.at(1).at("verdict") == "wrong");
  CHECK(site.table({"best"}) == records);
  CHECK(site.table({"best", "--all"}) == current);
  for (const Row& trial : site.table({"trials", "--campaign", "2"})) {
    if (trial.at("problem") == "twice n=256") CHECK(trial.at("samples") == "100");
  }

  CHECK(rows_of(compare(site, small_toy(), db), 1).at(1).at("verdict") == "dropped");
  CHECK(rows_of(compare(site, small_toy(), db, {"--allow-dropped"}), 0).at(0).at("verdict") == "same");

  toy.problems = R"(["twice n=256", "twice n=128", "twice n=999", "twice n=4"])";
  toy.epilogue.clear();
  const auto untuned = rows_of(compare(site, toy, db), 1);
  CHECK(untuned.size() == 3);
  CHECK(untuned.back().at("verdict") == "missing");
  CHECK(compare(site, toy, db, {"--timeout", "1ms"}).status == 1);
  CHECK_FALSE(contains(site.run({"status"}).out, "running"));

  SystemDb old = read_native(only_file_in(db));
  const fs::path edited = site.folder() / "edited.tfdb";
  old.records.resize(1);
  old.records[0].problem = "twice n=64";
  write_native(old, edited);
  toy.problems = R"(["twice n=64"])";
  CHECK(rows_of(compare(site, toy, edited), 1).at(0).at("verdict") == "missing");

  old.target.product = "Another";
  write_native(old, edited);
  const Result foreign = compare(site, toy, edited);
  CHECK(foreign.status == 2);
  CHECK_CONTAINS(foreign.err, "Another");
  CHECK(compare(site, toy, site.folder() / "twice.hip").status == 2);
  CHECK(site.run({"compare", "toy", "--against", db, "--max-slowdown", "5"}).status == 2);
  CHECK(site.run({"compare", "absent", "--against", db}).status == 2);
}

TEST_CASE("compare runs the old DB's own binary, through a coordinator too, and its fault is not today's") {
  Site site;
  const fs::path db = site.folder() / "db";
  // Its code is wrong only for n = 256, and is put under the sound source of the next run.
  Toy other = small_toy("if (n == 256) y[i] += 1;");
  other.problems = R"(["twice n=128"])";
  REQUIRE(tune(site, other, {"--out", db}).status == 0);
  const SystemDb faulty = read_native(only_file_in(db));
  REQUIRE(tune(site, small_toy(), {"--out", db}).status == 0);
  SystemDb old = read_native(only_file_in(db));
  old.objects = faulty.objects;
  old.builds.at(0).object = faulty.builds.at(0).object;
  old.builds.at(0).kernels = faulty.builds.at(0).kernels;
  write_native(old, only_file_in(db));

  std::string endpoint;
  const Running coordinator = site.start_coordinator(endpoint);
  const Running worker = site.start({"worker", "--connect", endpoint, "--backend", "host"});
  const auto rows = rows_of(site.run({"compare", "toy", "--against", db, "--timeout", "2m", "--csv"}), 0);
  CHECK(rows.at(0).at("verdict") == "old_unusable");
  const std::string remarks = rows.at(0).at("remarks");
  CHECK_CONTAINS(remarks, "wrong_output in trial");
  CHECK(site.run({"reproduce", std::string{words(remarks).back()}}).status == 1);
}

}  // namespace tunefarm::test
