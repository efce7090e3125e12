#include "tests/coordinator/dashboard/browser.h"

#include <set>

#include "tests/coordinator/dashboard/client.h"
#include "tests/coordinator/dashboard/fixtures.h"

namespace tunefarm::test {
namespace {

// A formula, SQL, markup, the end of an attribute, a format field and the end of a metric's label.
constexpr std::string_view hostile =
    R"(=1+1'); DROP TABLE trial; --"><img src=x onerror=alert(1)></title></pre>&lt;{}\"})";

fs::path write_hostile_campaign(const fs::path& folder) {
  std::vector<std::string> problems;
  for (int n = 256; n < 256 + 120; ++n) problems.push_back(fmt::format("\"twice n={}\"", n));
  return Toy{.blocks = "[16, 64]",
             .flaws = "[0, 1, 2]",
             .epilogue = fmt::format("#if FLAW == 1\n#error {}\n#endif\nif (FLAW == 2) y[i] = 7;", hostile),
             .problems = "[" + join(problems, ", ") + "]",
             .settings = fmt::format("strategy = \"exhaustive\"\nname = '''{}'''", hostile)}
      .write(folder);
}

// Also the texts that only a worker, an import or a manifest could bring.
void spoil_every_text(QueriedSite& site) {
  sql::Transaction tx{site.connection};
  for (const auto& [table, column] : {std::pair{"problem", "key"},
                                      {"solver_version", "solver"},
                                      {"record", "solver"},
                                      {"record", "config"},
                                      {"record", "default_config"},
                                      {"trial", "config"},
                                      {"search", "default_config"},
                                      {"target", "product"},
                                      {"toolchain", "compiler"},
                                      {"worker", "host"},
                                      {"device", "uid"},
                                      {"solver_version", "param_names[1]"}}) {
    tx.run(fmt::format("UPDATE {0} SET {1} = $1 || {1}", table, column), hostile);
  }
  tx.run("UPDATE trial SET log = $1 WHERE status <> 'ok'", hostile);
  tx.run("INSERT INTO quarantine (worker_id, reason, voided_trials) SELECT id, $1, 0 FROM worker", hostile);
  tx.commit();
}

void check_it_stays_text(Browser& browser) {
  CHECK_CONTAINS(browser.text(), hostile);
  browser.set_width(phone_width);
  CHECK(fits_across(browser));
  browser.set_width(desktop_width);
  CHECK(browser.evaluate("document.querySelectorAll('img, [onerror], body script').length") == 0);
}

// Follows links from the first page to one page of every kind, and returns each one's text.
std::map<std::string, std::string> walk(Browser& browser, const std::string& url) {
  std::map<std::string, std::string> seen;
  browser.open(url);
  for (const auto& [kind, link] : {std::pair{"workers", "nav a[href='/workers']"},
                                   {"overview", "nav a[href='/']"},
                                   {"campaign", "main a[href^='/campaign']"},
                                   {"problem", "main a[href^='/problem']"},
                                   {"search", "main a[href^='/search']"},
                                   {"fault", "main a[href*='status=compile_failed']"},
                                   {"trial", "main a[href^='/trial']"},
                                   {"campaign", "main a[href^='/campaign']"},
                                   {"rejections", "main a[href^='/rejections']"}}) {
    INFO(kind);
    browser.click(link);
    check_it_stays_text(browser);
    seen[kind] = browser.text();
  }
  return seen;
}

void check_paging_and_filter(Browser& browser, const std::string& url) {
  const auto rows = [&] { return browser.evaluate("document.querySelectorAll('tbody tr').length"); };
  const auto filter = [&](std::string_view text) {
    browser.evaluate("document.querySelector('[name=filter]').value = " + nlohmann::json(text).dump());
    browser.click("form button");
    CHECK(browser.evaluate("document.querySelector('[name=filter]').value").get<std::string>() == text);
  };
  browser.open(url + "campaign?id=1");
  CHECK(rows() == 50);
  filter(hostile);
  browser.click(".pager a:last-child");
  CHECK_CONTAINS(browser.text(), "101–120 of 120");
  CHECK(browser.evaluate("document.querySelector('[name=filter]').value").get<std::string>() == hostile);
  filter("N=300 twice");
  CHECK(rows() == 1);
  for (const auto part_of_numbers : {"n=30", "37", "64"}) {
    filter(part_of_numbers);
    CHECK_CONTAINS(browser.text(), "No problem matches");
  }
  filter("%");
  CHECK_CONTAINS(browser.text(), "No problem matches");
}

void check_tables_and_metrics(QueriedSite& site, const std::string& url) {
  for (const std::string command : {"trials", "best"}) {
    int quoted = 0;
    for (const Row& row : site.table({command})) {
      for (const auto& [column, field] : row) {
        CHECK_FALSE(field.starts_with('='));
        quoted += field.starts_with("'" + std::string{hostile}) ? 1 : 0;
      }
    }
    CHECK(quoted >= 3);
  }
  CHECK(site.ask_store("SELECT campaign FROM campaigns") == hostile);
  CHECK(site.ask_store("SELECT log FROM trials WHERE status <> 'ok'") == hostile);
  site.execute("UPDATE campaign SET name = name || E'\\nforged 1'");
  const std::string metrics = fetch(url, "/metrics").body;
  CHECK_CONTAINS(metrics, R"(tunefarm_campaign_problems{campaign_id="1"} 120)");
  for (const auto text : {"DROP TABLE", "forged", "Twice", "twice"}) CHECK_FALSE(contains(metrics, text));
  CHECK_CONTAINS(metrics, "\ntunefarm_workers{health=\"quarantined\"} 1\n");
  std::set<std::string_view> series;
  for (const std::string_view line : split(trim(metrics), '\n')) {
    if (line.starts_with("# ")) continue;
    INFO(line);
    CHECK(line.starts_with("tunefarm_"));
    CHECK(parse_number<double>(line.substr(line.rfind(' ') + 1)));
    CHECK(series.insert(line.substr(0, line.rfind(' '))).second);
  }
}

}  // namespace

TEST_CASE("a browser follows a live campaign through every page, and users' text stays text everywhere") {
  if (skipped_unless(has_chromium(), "chromium is not on PATH")) return;
  QueriedSite site;
  std::string endpoint;
  const Running coordinator = site.start_coordinator(endpoint, {"--dashboard", "0", "--lease", "10m"});
  const std::string link = dashboard_url(coordinator);
  const std::string url = link.substr(0, link.find('?'));
  site.must_run({"submit", write_hostile_campaign(site.folder())});

  Browser browser;
  browser.open(link);
  CHECK_CONTAINS(browser.text(), "for a worker");
  CHECK(browser.evaluate("location.href").get<std::string>() == url);
  CHECK(browser.evaluate("document.cookie").get<std::string>().empty());
  browser.evaluate("window.isFirstLoad = true");
  Running worker = site.start({"worker", "--connect", endpoint, "--backend", "host", "--name", std::string{hostile}});
  wait_until("a problem is tuned", [&] { return site.ask_store<int>("SELECT count(*) FROM record") > 0; });
  // So that the campaign outlasts the walk.
  worker.signal(SIGSTOP);
  wait_until("the page refreshes itself", [&] { return contains(browser.text(), "of 720 configs"); });
  CHECK(browser.evaluate("window.isFirstLoad") == true);

  std::map<std::string, std::string> seen = walk(browser, url);
  CHECK_CONTAINS(seen["overview"], "running");
  CHECK_CONTAINS(seen["workers"], site.ask_store("SELECT target FROM targets"));
  CHECK_CONTAINS(seen["campaign"], "Weighted kernel time on host");
  CHECK_CONTAINS(seen["problem"], "Twice");
  for (const auto part : {"Best time against trials", "Spread of times", "Which parameters matter", "BLOCK"}) {
    CHECK_CONTAINS(seen["search"], part);
  }
  const auto first_failure = site.ask_store("SELECT min(id) FROM trial WHERE status = 'compile_failed'");
  for (const auto part : {"compile failed", "wrong output", "error: #error"}) CHECK_CONTAINS(seen["rejections"], part);
  CHECK_CONTAINS(seen["rejections"], "tunefarm reproduce " + first_failure + "\n");
  CHECK_CONTAINS(seen["trial"], "tunefarm reproduce ");

  site.must_run({"pause", "1"});
  spoil_every_text(site);
  CHECK_CONTAINS(walk(browser, url)["workers"], "quarantined");
  check_paging_and_filter(browser, url);
  for (const std::string& request : browser.requests) CHECK(request.starts_with(url));

  browser.open("about:blank");
  browser.requests.clear();
  site.must_run({"release", "create", "v1"});
  for (const Arguments& kind : {Arguments{}, Arguments{"--before", "v1", "--after", "v1"}}) {
    site.report(kind);
    browser.open("file://" + (site.folder() / "report.html").string());
    check_it_stays_text(browser);
    CHECK_CONTAINS(browser.text(), "Best time against trials");
    CHECK(browser.evaluate("document.querySelectorAll('a, script').length") == 0);
    CHECK(browser.evaluate("getComputedStyle(document.querySelector('.tiles')).display") == "grid");
  }
  for (const std::string& request : browser.requests) CHECK(request.ends_with("/report.html"));
  for (const std::string& complaint : browser.complaints) FAIL_CHECK(complaint);
  check_tables_and_metrics(site, url);
}

}  // namespace tunefarm::test
