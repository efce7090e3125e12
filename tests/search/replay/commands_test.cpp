#include <set>

#include "tests/search/replay/recorded.h"
#include "tests/support/site.h"
#include "tests/support/toy.h"

namespace tunefarm::test {
namespace {

Row dry_run_of(Site& site, const Toy& toy, const Arguments& more = {}) {
  Arguments command{"submit", toy.write(site.folder()), "--dry-run"};
  command.insert(command.end(), more.begin(), more.end());
  return site.table(command).at(0);
}

std::set<std::string> search_results(Site& site, const std::string& problem) {
  std::set<std::string> results;
  for (const Row& trial : site.search_trials()) {
    if (trial.at("problem") == problem) results.insert(trial.at("config") + "=" + trial.at("time_ms"));
  }
  return results;
}

}  // namespace

TEST_CASE("replay writes its trace, and reports the best of it beside the optimum") {
  Site site;
  const fs::path space = site.folder() / "bowl.csv";
  const fs::path prior = site.folder() / "other.csv";
  const fs::path trace = site.folder() / "trace.txt";
  write_file(space, bowl());
  write_file(prior, bowl(2, true));
  const Row row =
      site.table({"replay", space, "--budget", "10", "--seed", "3", "--batch", "4", "--trace", trace}).at(0);
  const std::string lines = read_file(trace, 1000);
  const Recording recording{space};
  double best = INFINITY;
  for (const std::string_view config : words(lines)) {
    const Recording::Row* tried = recording.find(config);
    REQUIRE(tried != nullptr);
    if (tried->status == Recording::Status::ok) best = std::min(best, tried->time.count());
  }
  CHECK(std::ranges::count(lines, '\n') == 10);
  CHECK(std::stod(row.at("time_ms")) == best);
  CHECK(std::stod(row.at("ratio")) == 1 / best);
  CHECK(row.at("optimum_config") == "14,6");
  CHECK(site.table({"replay", space, "--budget", "10", "--prior", prior}).at(0).at("config") == "14,6");
  CHECK(site.table({"replay", space, "--budget", "999", "--strategy", "random"}).at(0).at("tried") == "300");

  for (const auto& [option, value, message] : {std::array<std::string, 3>{"--prior", space, "the space's own times"},
                                               {"--trace", space, "would overwrite the recording"},
                                               {"--trace", site.folder() / "no" / "folder", "--trace: "},
                                               {"--strategy", "greedy", "'greedy' is not one of"},
                                               {"--batch", "0", "--batch"}}) {
    const Result result = site.run({"replay", space, option, value});
    CHECK(result.status == 2);
    CHECK_CONTAINS(result.err, message);
  }
}

TEST_CASE("trials that are exported as T4 come back through replay and the replay back end") {
  Site site;
  const Toy toy{.blocks = "[8, 16]",
                .flaws = "[0, 1, 2]",
                .epilogue = "if (FLAW == 1 && i == 7) y[i] += 1;\n#if FLAW == 2\n#error unfinished\n#endif",
                .problems = R"(["twice n=256", "twice n=64"])"};
  REQUIRE(site.run({"run", toy.write(site.folder()), "--backend", "host", "--workers", "1"}).status == 0);
  const std::set<std::string> measured = search_results(site, "twice n=256");
  REQUIRE(measured.size() == 6);
  const fs::path out = site.folder() / "t4";
  const Result exported = site.run({"export", "--format", "t4", "--out", out});
  REQUIRE(exported.status == 0);
  const std::vector<std::string_view> files = split(trim(exported.out), '\n');
  REQUIRE(files.size() == 2);
  const std::string file{files[0]};
  CHECK_CONTAINS(file, "t4/Twice-twice_n_256-host");
  const std::string text = read_file(file, 1 << 20);
  CHECK_CONTAINS(text, R"({"BLOCK":8,"FLAW":1},"times":{"runtimes":[]},"invalidity":"correctness","correctness":0)");
  CHECK_CONTAINS(text, R"({"BLOCK":8,"FLAW":2},"times":{"runtimes":[]},"invalidity":"compile")");
  CHECK(site.run({"export", "--format", "t4", "--out", out, "--all"}).status == 2);

  const Row replayed = site.table({"replay", file}).at(0);
  CHECK(replayed.at("tried") == "6");
  CHECK(replayed.at("failed") == "4");
  CHECK(measured.contains(replayed.at("config") + "=" + replayed.at("time_ms")));

  REQUIRE(site.run({"run", toy.write(site.folder()), "--recording", file}).status == 0);
  const std::vector<Row> again = site.search_trials();
  CHECK(again.size() == 12);
  for (const Row& trial : again) {
    const auto same = measured.lower_bound(trial.at("config") + "=");
    const double time = std::strtod(same->substr(same->find('=') + 1).c_str(), nullptr);
    CHECK(std::abs(std::strtod(trial.at("time_ms").c_str(), nullptr) - time) <= 1e-12 * time);
  }
}

TEST_CASE("a dry run needs no store and makes none, and says when its count is a bound") {
  Site site{Store::own};
  Toy toy{.flaws = "[0, 1, 2]", .problems = R"(["twice n=256", "twice n=64", "twice n=4"])"};
  Row row = dry_run_of(site, toy);
  CHECK(row.at("problems") == "3");
  CHECK(row.at("problems_without_solver") == "1");
  CHECK(row.at("searches") == "2");
  CHECK(row.at("configs") == "24");
  CHECK(row.at("upper_bound_because").empty());
  CHECK(row.at("device_seconds") == "24");
  CHECK(row.at("basis") == "an assumed 1 s for each config");

  row = dry_run_of(site, toy, {"--target", "gfx90a", "--target", "sm_90", "--max-configs", "5"});
  CHECK(row.at("targets") == "gfx90a; sm_90");
  CHECK(row.at("configs") == "20");

  toy.settings = "strategy = \"model\"\nstop_early = true\nmax_time = \"5s\"";
  row = dry_run_of(site, toy);
  CHECK(row.at("device_seconds") == "10");
  CHECK(row.at("upper_bound_because") == "max_time may end a search; the model may stop early");
  toy.settings = "strategy = \"random\"\nbudget = \"7s\"";
  CHECK(dry_run_of(site, toy).at("device_seconds") == "7");
  CHECK_CONTAINS(site.run({"submit", toy.write(site.folder()), "--dry-run"}).out, "at most 24 (the budget may end");

  CHECK(site.run({"submit", toy.write(site.folder()), "--dry-run", "--wait"}).status == 2);
  CHECK_CONTAINS(site.run({"trials"}).err, "there is no store");
}

TEST_CASE("a dry run takes its costs from the nearest search in the store, and adds nothing to it") {
  Site site;
  Toy toy{.blocks = "[8, 16]", .problems = R"(["twice n=16", "twice n=65536"])"};
  REQUIRE(site.run({"run", toy.write(site.folder()), "--backend", "host", "--workers", "1"}).status == 0);
  const auto seconds = [&](int n) {
    toy.problems = fmt::format("[\"twice n={}\"]", n);
    const Row row = dry_run_of(site, toy, {"--target", "host"});
    CHECK(row.at("basis") == "the store's history");
    return std::stod(row.at("device_seconds"));
  };
  const double small = seconds(16);
  const double large = seconds(65536);
  CHECK(small > 0);
  CHECK(small != large);
  CHECK(seconds(64) == small);
  CHECK(seconds(30000) == large);
  toy.flaws = "[0, 1]";
  // Twice the configs, and the same finals.
  CHECK(seconds(16) > small);
  CHECK(seconds(16) < 2 * small);
  CHECK(dry_run_of(site, toy, {"--target", "gfx90a"}).at("searches_with_history") == "0");
  CHECK(site.run({"trials", "--campaign", "2"}).status == 2);
}

TEST_CASE("a dry run on this machine tries a few configs where it has no history, and keeps nothing") {
  Site site;
  // The middle problem has no solver.
  const Toy toy{.flaws = "[0, 1, 2]", .problems = R"(["twice n=256", "twice n=4", "twice n=64"])"};
  const fs::path recording = site.folder() / "gpu.csv";
  std::string text = "BLOCK,FLAW,time_ms\n";
  for (int at = 0; at < 12; ++at) text += fmt::format("{},{},0.001\n", 8 << (at / 3), at % 3);
  write_file(recording, text);
  const auto run = [&](Arguments more) {
    more.insert(more.begin(), {"run", toy.write(site.folder()), "--recording", recording});
    return site.table(more).at(0);
  };
  const Row first = run({"--dry-run"});
  CHECK(first.at("configs") == "24");
  CHECK(first.at("basis") == "trying a few configs");
  CHECK(std::stod(first.at("device_seconds")) > 0);
  CHECK(site.run({"trials"}).status == 2);
  CHECK(site.survivors().empty());

  run({});
  CHECK(run({"--dry-run"}).at("basis") == "the store's history");
  CHECK(std::stod(run({"--dry-run", "--budget", "1ms"}).at("device_seconds")) > 0.001);

  const Toy broken{.epilogue = "#error unfinished"};
  Site other;
  const Result failing = other.run({"run", broken.write(other.folder()), "--backend", "host", "--dry-run"});
  CHECK_CONTAINS(failing.err, "Twice failed on twice n=256");
  CHECK_CONTAINS(failing.err, "unfinished");
}

}  // namespace tunefarm::test
