#include <cmath>

#include "coordinator/store/reading/activity.h"
#include "tests/coordinator/dashboard/browser.h"
#include "tests/coordinator/dashboard/fixtures.h"

namespace tunefarm::test {
namespace {

constexpr auto hundred_blocks = R"toml("range(1, 101)")toml";

// A GPU on which a block of `best` is the fastest.
fs::path write_gpu(const fs::path& path, double scale, int best) {
  std::string text = "BLOCK,FLAW,time_ms\n";
  for (int block = 1; block <= 100; ++block)
    text += fmt::format("{},0,{}\n", block, scale * (1 + std::abs(block - best) / 20.0));
  write_file(path, text);
  return path;
}

std::string text_of(Browser& browser, const std::string& selector) {
  return browser.evaluate(fmt::format("document.querySelector({}).innerText", nlohmann::json(selector).dump()));
}

// What the page shows, which must be there and fit at both widths.
void check_shows(Browser& browser, const std::vector<std::string>& parts) {
  for (const int width : {phone_width, desktop_width}) {
    CAPTURE(width);
    browser.set_width(width);
    CHECK(fits_across(browser));
    const std::string text = browser.text();
    for (const std::string& part : parts) CHECK_CONTAINS(text, part);
  }
}

// The arguments of the `tunefarm` command that an element offers.
Arguments offered(Browser& browser, const std::string& selector) {
  const std::string lister = R"(tunefarm() { printf '%s\n' "$@"; }; )";
  const std::string listed = run_to_end({{"sh", "-c", lister + text_of(browser, selector)}}).output;
  const std::vector<std::string_view> lines = split(trim(listed), '\n');
  return {lines.begin(), lines.end()};
}

std::string site_url(const std::string& link) { return link.substr(0, link.find('?')); }

void await_text(Browser& browser, const std::string& text) {
  wait_until("the page says " + text, [&] { return contains(browser.text(), text); });
}

}  // namespace

TEST_CASE("on unequal GPUs, the pages say what more tuning would bring, and their commands continue it") {
  if (skipped_unless(has_chromium(), "chromium is not on PATH")) return;
  QueriedSite site;
  std::string endpoint;
  const Running coordinator = site.start_coordinator(endpoint, {"--dashboard", "0"});
  const auto worker = [&](const char* name, double scale, int best) {
    return site.start({"worker", "--connect", endpoint, "--backend", "replay", "--recording",
                       write_gpu(site.folder() / name, scale, best)});
  };
  const Running quick = worker("quick.csv", 0.1, 70);
  const Running slow = worker("slow.csv", 2, 30);
  wait_until("both workers are there", [&] { return site.ask_store<int>("SELECT count(*) FROM worker_device") == 2; });
  const std::string calls = join(std::vector<std::string>(100, "'twice n=640'"), ", ");
  const Toy toy{.blocks = hundred_blocks, .problems = "['twice n=256', " + calls + "]", .settings = ""};
  site.must_run({"submit", toy.write(site.folder()), "--max-configs", "8", "--wait"});

  Browser browser;
  const std::string link = dashboard_url(coordinator);
  const std::string today = site.ask_store("SELECT left(iso_8601(submitted_at), 10) FROM campaign");
  browser.open(link);
  check_shows(browser, {"done", today});
  browser.click("nav a[href='/workers']");
  check_shows(browser, {"replay quick", "replay slow"});
  browser.open(site_url(link) + "campaign?id=1");
  check_shows(browser,
              {"Submitted " + today, "Weighted kernel time on replay quick", "Weighted kernel time on replay slow",
               "Where the next hour is best spent", "over 4 searches", "of the weighted kernel time", " FLAW=0"});
  // The heavier problem on the slower GPU has most to save.
  CHECK_CONTAINS(text_of(browser, "tbody td"), "twice n=640\nTwice on replay slow");
  const Arguments for_campaign = offered(browser, ".command");

  browser.click("main a[href^='/search']");
  check_shows(browser, {"Its space has 100 configs, of which it has tried 8 (8.0%)",
                        "stopped at the campaign's max_configs of 8", "Another 16 configs would take about",
                        "too few configs to tell", "their effect is unknown: FLAW=0", "BLOCK="});
  const Arguments for_search = offered(browser, ".command");
  browser.click("main a[href^='/trial']");
  check_shows(browser, {"replay slow", "BLOCK="});
  browser.click("main a[href^='/problem']");
  check_shows(browser, {"replay slow", "BLOCK="});

  site.report({"--campaign", "1"});
  browser.open("file://" + (site.folder() / "report.html").string());
  check_shows(browser, {"Where the next hour is best spent", "max_configs=100", "Problems on replay slow"});
  CHECK_FALSE(contains(browser.text(), site.folder().string()));

  site.must_run(for_search);
  CHECK(site.ask_store("SELECT string_agg(problem || ' ' || passed, ', ') FROM searches WHERE campaign_id = 2") ==
        "twice n=640 24, twice n=640 24");
  CHECK(site.ask_store<int>("SELECT count(*) FROM trials WHERE campaign_id = 2 AND purpose = 'search' AND is_reused") ==
        16);
  CHECK(site.ask_store<bool>(
      "SELECT min(reused_ms) > 0 FROM search JOIN searches ON search_id = id WHERE campaign_id = 2"));
  browser.open(site_url(link) + "campaign?id=1");
  check_shows(browser, {"Campaign 2 has gone on with searches of this one", "over 2 searches"});
  browser.open(site_url(link) + "campaign?id=2");
  CHECK_CONTAINS(text_of(browser, ".command"), "--problem 'twice n=640'");
  site.must_run(for_campaign);
  CHECK(site.ask_store<bool>("SELECT budget_ms > 0 AND max_configs = 100 FROM campaign WHERE id = 3"));

  site.must_run({"submit", toy.write(site.folder()), "--strategy", "exhaustive", "--wait"});
  browser.open(site_url(link) + "campaign?id=4");
  check_shows(browser, {"No search has a config left", "BLOCK=70 FLAW=0", "BLOCK=30 FLAW=0"});
  browser.click("main a[href^='/problem']");
  browser.click("main a[href^='/search']");
  check_shows(browser, {"tried 100 (100.0%)", "more budget would gain nothing"});
  for (const std::string& complaint : browser.complaints) FAIL_CHECK(complaint);
}

TEST_CASE("a refresh keeps what is typed, the focus and the scrolling, and a page says since when it is stale") {
  if (skipped_unless(has_chromium(), "chromium is not on PATH")) return;
  QueriedSite site;
  std::string endpoint;
  Running coordinator = site.start_coordinator(endpoint, {"--dashboard", "0"});
  site.must_run({"submit", Toy{.blocks = hundred_blocks}.write(site.folder()), "--budget", "100s"});
  Browser browser;
  const std::string link = dashboard_url(coordinator);
  browser.open(link);
  browser.set_width(phone_width);
  browser.click("main a[href^='/campaign']");
  browser.evaluate("document.querySelector('[name=filter]').focus(); scrollTo(0, 40)");
  browser.type("twice 64");
  const auto check_kept = [&](const nlohmann::json& scrolled) {
    CHECK(browser.evaluate("document.querySelector('[name=filter]').value") == "twice 64");
    CHECK(browser.evaluate("scrollY") == scrolled);
  };
  const nlohmann::json scrolled = browser.evaluate("scrollY");
  REQUIRE(scrolled > 0);
  site.execute("UPDATE campaign SET spent_ms = 25000");
  await_text(browser, "25%");
  check_kept(scrolled);
  CHECK(browser.evaluate("document.activeElement.name") == "filter");
  browser.evaluate("document.activeElement.blur()");
  site.execute("UPDATE campaign SET spent_ms = 50000");
  await_text(browser, "50%");
  check_kept(scrolled);

  browser.evaluate("document.querySelector('[name=filter]').focus()");
  CHECK_CONTAINS(text_of(browser, "#stamp"), "live");
  coordinator.signal(SIGSTOP);
  await_text(browser, "stale: no answer since 2");
  coordinator.signal(SIGCONT);
  await_text(browser, "live ·");
  coordinator.signal(SIGTERM);
  CHECK(coordinator.wait() == 0);
  await_text(browser, "stale: no answer since 2");
  check_shows(browser, {"of a budget of 1 min 40 s"});
}

TEST_CASE("under run a page ends on the final state, and its command opens the dashboard again") {
  if (skipped_unless(has_chromium(), "chromium is not on PATH")) return;
  Site site;
  Browser browser;
  const fs::path gate = site.folder() / "gate";
  write_file(site.folder() / "wait.toml", fmt::format(R"(format = 1
id = "Wait"
algorithm = "program"
params = [{{ name = "P", values = [1, 2] }}]
primitive = {{ name = "wait", fields = ["n"] }}
command.args = ["sh", "-c", "until [ -e \"$0\" ]; do sleep 0.1; done; [ {{n}} = 64 ] && echo 1.{{P}} ok", {:?}]
)",
                                                      gate.string()));
  write_file(site.folder() / "campaign.toml", "solvers = ['wait.toml']\nproblems = ['wait n=64', 'wait n=640']\n");
  Running run = site.start(
      {"run", site.folder() / "campaign.toml", "--allow-commands", "--dashboard", "0", "--run-timeout", "2m"});
  browser.open(dashboard_url(run));
  await_text(browser, "running");
  browser.click("main a[href^='/campaign']");
  write_file(gate, "");
  CHECK(run.wait() == 1);
  await_text(browser, "It failed because the search of Wait for wait n=640 failed: every config failed");
  check_shows(browser, {", ended 2", "opens it again", "as of"});

  Arguments reopen = offered(browser, "header code");
  reopen.insert(reopen.end(), {"--dashboard", "0"});
  Running again = site.start(reopen);
  const std::string link = dashboard_url(again);
  browser.open(link);
  check_shows(browser, {"failed", "the search of Wait"});
  for (const auto& [filter, problem] : {std::pair{"failed", "wait n=640"}, {"64", "wait n=64"}}) {
    browser.open(site_url(link) + "campaign?id=1&filter=" + filter);
    CHECK(browser.evaluate("[...document.querySelectorAll('a[href^=\"/problem\"]')].map(a => a.innerText).join()") ==
          problem);
  }
  browser.open(site_url(link) + "rejections?id=1");
  CHECK(offered(browser, ".command").back() == "--allow-commands");
  again.signal(SIGINT);
  CHECK(again.wait() == 0);
  CHECK_CONTAINS(site.run({"status"}).out, "the search of Wait for wait n=640 failed");
}

TEST_CASE("a report of two releases lists every problem that got slower, however light, the worst first") {
  if (skipped_unless(has_chromium(), "chromium is not on PATH")) return;
  QueriedSite site;
  const fs::path gpu = site.folder() / "gpu.csv";
  for (const auto& [release, best] : {std::pair{"v1", 8}, {"v2", 64}}) {
    site.must_run({"run", Toy{}.write(site.folder()), "--backend", "replay", "--recording",
                   write_gpu(gpu, best / 8000.0, best), "--dashboard", "off"});
    site.must_run({"release", "create", release, "--allow-unverified"});
  }
  // 300 heavier problems, of which one in a hundred takes 1.1, 1.2 or 1.3 times as long.
  site.execute(R"(
    INSERT INTO problem (key, primitive) SELECT 'twice n=' || n, 'twice' FROM generate_series(1001, 1300) n;
    WITH made AS (
      INSERT INTO record (problem_id, target_id, solver, config, time_ms, workspace_bytes, origin, verification)
      SELECT p.id, 1, 'Twice', release::text, CASE WHEN release = 2 AND n % 100 = 0 THEN n ELSE 1000 END, 0, 'measured', 'none'
      FROM generate_series(1001, 1300) n JOIN problem p ON p.key = 'twice n=' || n, generate_series(1, 2) release
      RETURNING id, config)
    INSERT INTO release_record SELECT config::bigint, id FROM made)");
  site.report({"--before", "v1", "--after", "v2"});
  Browser browser;
  browser.open("file://" + (site.folder() / "report.html").string());
  check_shows(browser, {"Slower in v2: 4 problems, the worst first"});
  CHECK(
      browser.evaluate("[...document.querySelector('table').querySelectorAll('.key')].map(k => k.innerText).join()") ==
      "twice n=256,twice n=1300,twice n=1200,twice n=1100");
  for (const auto part : {"BLOCK=8 FLAW=0", "BLOCK=64 FLAW=0", "1.00 µs", "8.00 µs"})
    CHECK_CONTAINS(text_of(browser, "tbody tr"), part);
}

TEST_CASE("pages show Python's values plainly, warn of the interpreter, and offer no command with a secret") {
  if (skipped_unless(has_chromium(), "chromium is not on PATH")) return;
  QueriedSite site;
  const Toy toy{
      .blocks = hundred_blocks, .flaws = "['_.None']", .problems = "['twice n=256']", .settings = "max_time = '1h'"};
  const fs::path gpu = site.folder() / "gpu.csv";
  std::string recording = "BLOCK,FLAW,time_ms\n";
  for (int block = 1; block <= 100; ++block) recording += fmt::format("{},_.None,1\n", block);
  write_file(gpu, recording);
  site.must_run({"run", toy.write(site.folder()), "--recording", gpu, "--max-configs", "4", "--dashboard", "off"});
  for (const auto command : {"best", "trials"}) CHECK_CONTAINS(site.run({command}).out, " FLAW=None");
  site.must_run({"submit", toy.write(site.folder()), "--db", site.store_url() + " password=secret"});
  CHECK(site.ask_store("SELECT command FROM campaign WHERE id = 2").empty());

  site.execute(R"(
    UPDATE problem SET key = 'twice n=256 kind=_.+27a+20+3Cb+3E+27';
    UPDATE solver_version SET algorithm = 'triton'; UPDATE target SET backend = 'host')");
  Running dashboard = site.start({"dashboard", "--dashboard", "0"});
  Browser browser;
  const std::string link = dashboard_url(dashboard);
  browser.open(link);
  for (const auto page : {"campaign?id=1", "problem?id=1", "search?id=1"}) {
    browser.open(site_url(link) + page);
    check_shows(browser, {"twice n=256 kind='a <b>'", " FLAW=None", "ran in its interpreter"});
  }
  CHECK_CONTAINS(text_of(browser, ".command"), "--max-configs 20 --max-time 1m");
}

TEST_CASE("a pause does not count towards the pace, and the listing commands go by --since") {
  QueriedSite site;
  const Toy toy{.problems = R"(["twice n=256", "twice n=512"])"};
  const Arguments run{"run",         toy.write(site.folder()),
                      "--backend",   "replay",
                      "--recording", write_gpu(site.folder() / "gpu.csv", 1, 16),
                      "--dashboard", "off"};
  site.must_run(run);
  CHECK_CONTAINS(site.run({"best"}).out, "BLOCK=16 FLAW=0");
  CHECK_CONTAINS(site.run({"trials"}).out, "BLOCK=32 FLAW=0");

  site.execute(
      "UPDATE campaign SET state = 'paused'; UPDATE trial SET stored_at = now() - interval '4 minutes' - id * interval "
      "'1 s'");
  site.must_run({"resume", "1"});
  const auto paces = [&] {
    sql::Transaction tx{site.connection};
    return store::reading::paces(tx);
  };
  CHECK(paces().empty());
  site.execute("UPDATE campaign SET resumed_at = NULL");
  CHECK(paces().size() == 1);

  site.must_run({"release", "create", "v1", "--allow-unverified"});
  site.execute(R"(
    UPDATE campaign SET state = 'done', submitted_at = '2025-03-01 13:00Z', ended_at = '2025-03-01 14:30Z';
    UPDATE trial SET stored_at = '2025-03-01 14:30Z')");
  for (const std::string command : {"trials", "best"}) {
    CHECK(site.table({command, "--since", "2025-03-01 14:30"}).size() == site.table({command}).size());
    CHECK(!site.table({command, "--since", "2025-03-01T16:30:00+02:00"}).empty());
    for (const auto later : {"2025-03-01T14:30:01Z", "2025-03-01T12:30:01-02:00", "2025-03-02", "2d"})
      CHECK(site.table({command, "--since", later}).empty());
  }
  CHECK_CONTAINS(site.run({"status", "--since", "2025-03-01"}).out, "2025-03-01 13:00");
  CHECK_FALSE(contains(site.run({"status", "--since", "1h"}).out, "2025-03-01"));
  CHECK(site.table({"release", "list", "--since", "1h"}).size() == 1);
  CHECK(site.table({"release", "list", "--since", "2999-01-01"}).empty());
  for (const auto unclear : {"01/02/2025", "25-03-01", "2025-02-30", "yesterday", "7"}) {
    const Result refused = site.run({"status", "--since", unclear});
    CHECK(refused.status == 2);
    CHECK_CONTAINS(refused.err, "--since");
  }
  Arguments unknown = run;
  unknown.insert(unknown.end(), {"--problem", "twice n=257"});
  CHECK_CONTAINS(site.run(unknown).err, "no problem has the key 'twice n=257'");
}

}  // namespace tunefarm::test
