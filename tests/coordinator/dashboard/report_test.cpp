#include <sys/stat.h>

#include "coordinator/store/catalog.h"
#include "coordinator/store/reading/activity.h"
#include "coordinator/store/schema.h"
#include "tests/coordinator/dashboard/fixtures.h"

namespace tunefarm::test {
namespace {

// A real campaign, whose times are then replaced: 10 to 5 ms three times over, 4 to 4 ms, and 100 ms with no default.
void tune_with_known_times(QueriedSite& site) {
  const Toy toy{
      .blocks = "[16, 64]",
      .flaws = "[0, 1]",
      .epilogue = "if (FLAW == 1) y[i] = 7;",
      .problems = R"(["twice n=256", "twice n=256", "twice n=256", "twice n=512", "twice n=64", "twice n=4"])"};
  site.must_run({"run", toy.write(site.folder()), "--backend", "host", "--dashboard", "off"});
  site.execute(R"(
    UPDATE record r SET default_time_ms = before, time_ms = after, speed_up_margin = 0.1
    FROM problem p, (VALUES ('twice n=256', 10, 5), ('twice n=512', 4, 4), ('twice n=64', NULL, 100)) t (key, before, after)
    WHERE p.id = r.problem_id AND p.key = t.key)");
}

// A release of copies of the first records, with `changes` made to each row of `record`.
void invent_release(QueriedSite& site, std::string_view name, std::string_view changes) {
  site.execute(fmt::format(R"(
    CREATE TEMPORARY TABLE copy ON COMMIT DROP AS SELECT * FROM record WHERE id <= 3;
    {1};
    WITH made AS (INSERT INTO release (name, campaign_ids, allow_slower) VALUES ('{0}', '{{}}', true) RETURNING id),
    copies AS (
      INSERT INTO record (problem_id, target_id, solver, config, time_ms, workspace_bytes, origin, verification)
      SELECT problem_id, target_id, solver, config, time_ms, 0, origin, verification FROM copy RETURNING id)
    INSERT INTO release_record SELECT made.id, copies.id FROM made, copies)",
                           name, changes));
}

std::string tile(std::string_view label, std::string_view value) {
  return fmt::format("{}</small><b>{}</b>", label, value);
}

// The contents of the page's blocks of SQL.
std::vector<std::string> queries_in(const std::string& page) {
  constexpr std::string_view opening = "```sql\n";
  std::vector<std::string> queries;
  for (auto at = page.find(opening); at != std::string::npos; at = page.find(opening, at)) {
    at += opening.size();
    queries.push_back(page.substr(at, page.find("```", at) - at));
  }
  return queries;
}

}  // namespace

TEST_CASE("a report leads with weighted time, leaves out what has no before, and never compares targets") {
  QueriedSite site;
  tune_with_known_times(site);
  const std::string report = site.report();
  CHECK_CONTAINS(report, tile("Before", "34.0 ms"));
  CHECK_CONTAINS(report, tile("After", "19.0 ms"));
  CHECK_CONTAINS(report, "1.79×");
  CHECK_CONTAINS(
      report,
      "1 problem with no time for any default config (100 ms of weighted time after); 1 problem with no record");
  CHECK(report.find("Weighted kernel time") < report.find("<table"));
  CHECK(site.ask_store<double>("SELECT sum(weight * before_ms) FROM gains") == 34);

  invent_release(site, "old", "");
  invent_release(site, "slower", "UPDATE copy SET time_ms = 2 * time_ms; DELETE FROM copy WHERE time_ms = 200");
  const std::string slower = site.report({"--before", "old", "--after", "slower"});
  CHECK_CONTAINS(slower, tile("Before", "19.0 ms"));
  CHECK_CONTAINS(slower, tile("Lost", "100%"));
  CHECK_CONTAINS(slower, "1 problem with no time in slower");

  site.execute("INSERT INTO target VALUES (DEFAULT, 'hip', 'gfx90a', 104, 'Invented', 64, 65536, 1024)");
  invent_release(site, "elsewhere", "UPDATE copy SET time_ms = 1, target_id = (SELECT max(id) FROM target)");
  // The records of v1 have a timing mode, and the copies none.
  site.must_run({"release", "create", "v1"});
  for (const std::string after : {"elsewhere", "v1"}) {
    const std::string apart = site.report({"--before", "old", "--after", after});
    CHECK_CONTAINS(apart, "the gain is unknown");
    CHECK_FALSE(contains(apart, "Before</small>"));
  }

  site.must_run({"submit", Toy{.problems = R"(["twice n=512", "twice n=512"])"}.write(site.folder())});
  CHECK_CONTAINS(site.report({"--before", "old", "--after", "slower", "--campaign", "2"}), tile("After", "16.0 ms"));
  CHECK_CONTAINS(site.report(), "The campaign has not ended");
  REQUIRE(mkfifo((site.folder() / "pipe").c_str(), 0600) == 0);
  for (const auto& [arguments, message] :
       {std::pair<Arguments, std::string>{{"report", "--before", "old"}, "give both"},
        {{"report", "--before", "old", "--after", "olf"}, "no release 'olf'"},
        {{"report", "--out", site.folder() / "pipe"}, "neither a file nor a folder"}}) {
    const Result refused = site.run(arguments);
    CHECK(refused.status == 2);
    CHECK_CONTAINS(refused.err, message);
  }
}

TEST_CASE("best, the views and a report agree on a speed-up and its uncertainty") {
  QueriedSite site;
  site.must_run({"run", Toy{.blocks = "[8]"}.write(site.folder()), "--backend", "host", "--workers", "1"});
  const auto check_all = [&](std::string_view change, double value, std::optional<double> uncertainty,
                             std::string_view in_report) {
    INFO(change);
    site.execute(fmt::format("UPDATE record SET {}", change));
    const auto is_near = [](std::optional<double> got, std::optional<double> wanted) {
      return got && wanted ? std::abs(*got - *wanted) < 1e-9 : got == wanted;
    };
    const Row best = site.table({"best"}).at(0);
    CHECK(is_near(parse_number<double>(best.at("speed_up")), value));
    CHECK(is_near(parse_number<double>(best.at("speed_up_uncertainty")), uncertainty));
    for (const std::string view : {"records", "gains"}) {
      CHECK(is_near(site.ask_store<double>("SELECT speed_up FROM " + view), value));
      CHECK(is_near(site.ask_store<std::optional<double>>("SELECT speed_up_uncertainty FROM " + view), uncertainty));
    }
    CHECK_CONTAINS(site.report(), in_report);
  };
  check_all("config = config", 1, 0, "1.00×</span></b>");
  check_all("time_ms = 1, default_time_ms = 2, speed_up_margin = ln(1.25)", 2, 0.4, "±&nbsp;0.40</span></b>");
  check_all("default_time_ms = 1.2", 1, 0.5, "nothing measurable");
  // As an earlier version stored it.
  check_all("speed_up_margin = NULL", 1.2, std::nullopt, "1.20×</span></b>");
}

TEST_CASE("a report shows the times of both releases, and only the same code counts as no speed-up") {
  QueriedSite site;
  const fs::path campaign = Toy{.blocks = "[8]"}.write(site.folder());
  const auto release = [&](const std::string& name, int ms) {
    site.must_run({"run", campaign, "--backend", "host", "--workers", "1", "--revalidate"});
    site.execute(
        fmt::format("UPDATE record SET time_ms = {}, time_margin = 0.01 WHERE id = (SELECT max(id) FROM record)", ms));
    site.must_run({"release", "create", name});
  };
  release("old", 1);
  release("new", 7);
  const std::string same = site.report({"--before", "old", "--after", "new"});
  CHECK_CONTAINS(same, tile("Before", "1.00 ms"));
  CHECK_CONTAINS(same, tile("After", "7.00 ms"));
  CHECK_CONTAINS(same, "1.00×</span></b>");
  CHECK_CONTAINS(same, "The same code on both sides");
  const auto in_diff = [&](const std::string& name) {
    return parse_csv(site.run({"release", "diff", "old", name, "--csv"}).out).at(0).at("speed_up");
  };
  CHECK(in_diff("new") == "1");

  // Another grid leaves the compiled code as it is.
  for (const fs::path& file : fs::directory_iterator{site.folder()}) {
    if (file.extension() != ".toml") continue;
    std::string text = read_file(file, 1 << 20);
    if (const auto at = text.find("grid = [\"ceil_div(n, BLOCK)"); at != std::string::npos) {
      write_file(file, text.insert(text.find("ceil_div", at), "1 + "));
    }
  }
  release("wider", 4);
  REQUIRE(site.ask_store<int>("SELECT count(DISTINCT build_key) FROM trial") == 1);
  const std::string slower = site.report({"--before", "old", "--after", "wider"});
  CHECK_CONTAINS(slower, tile("Before", "1.00 ms"));
  CHECK_CONTAINS(slower, tile("Lost", "300%"));
  CHECK_CONTAINS(slower, R"("bad">0.25×)");
  CHECK_FALSE(contains(slower, "same code"));
  CHECK(in_diff("wider") == "0.25");

  const fs::path real = site.folder() / "real.html";
  write_file(real, "old");
  fs::create_symlink(real, site.folder() / "link.html");
  site.must_run({"report", "--before", "old", "--after", "new", "--out", site.folder() / "link.html"});
  CHECK(fs::is_symlink(site.folder() / "link.html"));
  CHECK_CONTAINS(read_file(real, 1 << 20), "1.00×");
  CHECK_CONTAINS(site.run({"report", "--out", "-"}).out, "Weighted kernel time");

  CHECK_FALSE(contains(site.report(), "trials were pruned. Its records"));
  site.must_run({"prune", "--trials", "--older-than", "1ms"});
  CHECK_CONTAINS(site.report(), "trials were pruned. Its records");
}

TEST_CASE("a store of the first schema gains the views, which are as their page says") {
  QueriedSite site;
  site.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
  site.execute(embedded_migrations().at("schema/0001_initial.sql"));
  site.execute(R"(
    CREATE TABLE migration (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now());
    INSERT INTO migration VALUES (1);
    INSERT INTO target (backend, arch, compute_units, product, warp_size, shared_bytes, max_threads)
    SELECT *, 64, 1, 1 FROM unnest('{hip, cuda, host, replay, miopen}'::text[]) b, unnest('{gfx90a:xnack-}'::text[]) a,
                            unnest('{0, 104}'::integer[]) u, unnest('{"", Invented}'::text[]) p)");
  tune_with_known_times(site);
  site.must_run({"release", "create", "v1"});
  sql::Transaction tx{site.connection};
  CHECK(tx.one<int>("SELECT count(*) FROM targets") == 21);
  for (sql::Row& row : tx.run("SELECT target_id, target FROM targets")) {
    const Target target = store::get_target(tx, row.next<TargetId>());
    CHECK(row.next<std::string>() == target.describe());
  }
  CHECK(tx.one<std::size_t>("SELECT count(*) FROM trials") == site.table({"trials"}).size());
  CHECK(tx.one<std::size_t>("SELECT count(*) FROM records WHERE is_current") == site.table({"best", "--all"}).size());
  CHECK(tx.one<std::string>("SELECT params FROM trials WHERE config = '64,1'") == R"({"FLAW": "1", "BLOCK": "64"})");
  CHECK(tx.one<std::string>("SELECT (problems, searches, passed, rejected)::text FROM campaigns") == "(4,3,6,6)");

  const std::string page = read_file(source_path("docs/sql.md"), 1 << 20);
  const std::vector<std::string> queries = queries_in(page);
  CHECK(queries.size() >= 3);
  for (const std::string& query : queries) {
    INFO(query);
    CHECK_FALSE(tx.run(query).empty());
  }
  for (const std::string view :
       {"campaigns", "searches", "trials", "records", "gains", "release_records", "targets", "workers"}) {
    const auto columns = tx.one<std::string>(
        "SELECT string_agg('`' || column_name || '`', ', ' ORDER BY ordinal_position) FROM information_schema.columns "
        "WHERE table_name = $1",
        view);
    CHECK_CONTAINS(page, fmt::format("| `{}` | {} |", view, columns));
  }
}

TEST_CASE("pace and use come from the last five minutes' trials") {
  QueriedSite site;
  tune_with_known_times(site);
  // In one transaction, so that now() stands still. Of the 12 configs, one is too old and one starts the clock.
  sql::Transaction tx{site.connection};
  tx.script(R"(
    UPDATE worker SET joined_at = now() - interval '1 hour', alive_until = now() + interval '1 minute';
    UPDATE trial SET worker_id = 1, spent_ms = 0, stored_at = now() - interval '10 s';
    UPDATE trial SET stored_at = now() - interval '6 minutes', spent_ms = 1e6
    WHERE id = (SELECT min(id) FROM trial WHERE purpose = 'search');
    UPDATE trial SET stored_at = now() - interval '100 s', spent_ms = 75000
    WHERE id = (SELECT max(id) FROM trial WHERE purpose = 'search'))");
  CHECK(store::reading::paces(tx).at(CampaignId{1}) == Millis{10'000});
  const auto workers = store::reading::worker_activity(tx);
  const auto first = std::ranges::find(workers, WorkerId{1}, &store::reading::WorkerActivity::id);
  REQUIRE(first != workers.end());
  CHECK(first->use == 0.25);
  CHECK(first->health == store::reading::Health::idle);
}

}  // namespace tunefarm::test
