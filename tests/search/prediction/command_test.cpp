#include <csignal>

#include "common/base/text.h"
#include "search/proposer.h"
#include "sysdb/native.h"
#include "tests/support/site.h"
#include "tests/support/test.h"
#include "tests/support/toy.h"

namespace tunefarm::test {
namespace {

std::string toy_problems(int first, int count) {
  std::vector<std::string> problems;
  for (int at = first; at < first + count; ++at) problems.push_back(fmt::format("'twice n={}'", 300 * at * at));
  return "[" + join(problems, ", ") + "]";
}

// A dynamic solver with a cost, of whose configs each search tries only the default and one more. Its source names a
// macro that holds the size, or else all searches would try the same one and leave a model nothing to measure.
class ModelSite : public Site {
 public:
  Toy toy{.problems = toy_problems(1, 8), .settings = "strategy = 'random'\nmax_configs = 2"};

  void tune() {
    const fs::path campaign = toy.write(folder());
    const fs::path manifest = folder() / "twice.toml";
    write_file(manifest, "dynamic = true\nmacros.SIZE = 'n'\ncost = { tiles = 'ceil_div(n, BLOCK)', steps = 1 }\n" +
                             read_file(manifest, 1 << 20));
    const fs::path source = folder() / "twice.hip";
    write_file(source, "static_assert(SIZE > 0);" + read_file(source, 1 << 20));
    succeed({"run", campaign, "--backend", "host", "--workers", "1"});
  }

  Result succeed(const Arguments& command) {
    Result result = run(command);
    INFO(result.err);
    REQUIRE(result.status == 0);
    return result;
  }

  SystemDb exported(Arguments command = {}) {
    fs::remove_all(folder() / "exported");
    command.insert(command.begin(), {"export", "--out", folder() / "exported"});
    const Result result = succeed(command);
    warnings = result.err;
    file = words(result.out).at(0);
    return read_native(file);
  }

  std::string warnings;
  fs::path file;
};

}  // namespace

TEST_CASE("models are measured once, and travel with their code in exports, releases and merges") {
  ModelSite site;
  site.tune();
  site.succeed({"release", "create", "before"});
  const std::string best = site.succeed({"best", "--csv"}).out;
  const fs::path out = site.folder() / "out";
  const Result first = site.succeed({"model", "--out", out, "--csv"});
  CHECK_CONTAINS(first.err, "as campaign 2");
  const std::vector<Row> scores = parse_csv(first.out);
  REQUIRE(scores.size() == 3);
  CHECK(std::ranges::count_if(scores, [](const Row& row) { return row.at("chosen") == "yes"; }) == 1);
  const std::vector<Row> predictions = parse_csv(read_file(out / "predictions.csv", 1 << 20));
  CHECK(predictions.size() == 3 * 8);
  for (const Row& row : predictions) CHECK(std::stod(row.at("measured_ms")) >= std::stod(row.at("best_ms")));
  for (const Row& trial : site.table({"trials", "--campaign", "2"})) CHECK(trial.at("status") == "ok");
  CHECK(site.succeed({"best", "--csv"}).out == best);

  const Result again = site.succeed({"model", "--csv"});
  CHECK(again.out == first.out);
  CHECK(!contains(again.err, "measuring"));

  site.succeed({"release", "create", "after"});
  site.succeed({"prune"});
  const SystemDb db = site.exported();
  REQUIRE(db.models.size() == 1);
  CHECK(db.models[0].solver == "Twice");
  CHECK(db.models[0].toolchain == db.records.at(0).toolchain);
  CHECK(db.builds.size() >= db.models[0].configs.size());
  for (const Build& build : db.builds) CHECK(db.objects.contains(build.object));
  CHECK(read_native(out / site.file.filename()).builds.size() == db.builds.size());
  CHECK(site.exported({"--all"}).models == db.models);

  const fs::path copy = site.folder() / "copy.tfdb";
  const fs::path merged = site.folder() / "merged.tfdb";
  site.succeed({"db", "convert", site.file, copy});
  CHECK(site.exported({"--release", "before"}).models.empty());
  site.succeed({"db", "merge", copy, site.file, "--out", merged});
  CHECK(read_native(merged).models == db.models);
  CHECK(read_native(merged).builds.size() == db.builds.size());

  site.toy.epilogue = "  y[i] += 0;";
  site.toy.problems = toy_problems(1, 2);
  site.tune();
  CHECK(site.exported().models.empty());
  CHECK_CONTAINS(site.warnings, "the model of Twice, which is of an older source");
  CHECK(site.exported({"--release", "after"}).models == db.models);

  const Result few = site.run({"model"});
  CHECK(few.status == 1);
  CHECK_CONTAINS(few.err, "it has 2 tuned shapes, and a model needs 8");
  CHECK_CONTAINS(site.run({"model", "--all"}).err, "only 2 of its 8 records are not stale");
}

TEST_CASE("a search may have been given a config with spare values, which its own space lacks") {
  Proposer proposer{Space{{{"BLOCK", {8, 16}}}, {}, {}}, {.strategy = Strategy::exhaustive}, {"8", "1"}};
  CHECK(proposer.propose(8) == std::vector<std::string>{"16"});
}

TEST_CASE("a cluster measures for a model, and a config that proves wrong leaves it") {
  ModelSite site;
  // All but the default are wrong for one size, which is tuned last.
  site.toy.epilogue = "  if (BLOCK != 8 && n == 24300 && i == 0) y[i] += 1;";
  site.tune();
  {
    std::string endpoint;
    Running coordinator = site.start_coordinator(endpoint);
    const Result late = site.run({"model", "--timeout", "100ms"});
    CHECK(late.status == 1);
    CHECK_CONTAINS(late.err, "the same command resumes");
    Running worker = site.start({"worker", "--connect", endpoint, "--backend", "host"});
    CHECK(!contains(site.succeed({"model"}).err, "measuring"));
    for (Running* each : {&worker, &coordinator}) {
      each->signal(SIGTERM);
      each->wait();
    }
  }
  CHECK(site.exported().models.at(0).configs != std::vector<std::string>{"8,0"});

  site.toy.problems = toy_problems(9, 1);
  site.toy.settings = "strategy = 'exhaustive'";
  site.tune();
  CHECK(site.exported().models.empty());
  CHECK_CONTAINS(site.warnings, "one of whose configs has since been rejected");
  site.succeed({"model", "--all"});
  CHECK(site.exported().models.at(0).configs == std::vector<std::string>{"8,0"});
}

}  // namespace tunefarm::test
