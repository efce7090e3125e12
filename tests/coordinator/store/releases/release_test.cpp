#include "common/base/random.h"
#include "common/base/text.h"
#include "coordinator/store/releases.h"
#include "miopen/files/names.h"
#include "tests/coordinator/store/releases/shelf.h"
#include "tests/support/toy.h"

namespace tunefarm::test {
namespace {

std::string exported_text(Site& site, const std::string& release) {
  const fs::path out = site.folder() / release;
  succeed(site, {"export", "--release", release, "--out", out});
  return text_of(out / find_name) + text_of(out / perf_name);
}

}  // namespace

TEST_CASE("a slower record replaces a faster one only when asked, and old releases stay as they were") {
  Site site;
  const std::string first = found(forward, {{"A", 1}, {"B", 5}}) + tuned("A:a1;B:b1");
  succeed(site,
          {"import",
           shelve(site, "one", {{find_name, found(forward, {{"A", 1}, {"B", 5}})}, {perf_name, tuned("A:a1;B:b1")}})});
  succeed(site, {"release", "create", "v1"});
  succeed(site, {"import", shelve(site, "two",
                                  {{find_name, found(forward, {{"A", 2}, {"B", 4}, {"C", 9}})},
                                   {perf_name, tuned("A:a2;B:b2")}})});
  const Row made = site.table({"release", "create", "v2", "--base", "v1"}).at(0);
  CHECK(std::tie(made.at("records"), made.at("added"), made.at("replaced"), made.at("slower")) ==
        std::tuple{"3", "1", "1", "1"});
  succeed(site, {"release", "create", "v3", "--base", "v2", "--campaign", "two", "--allow-slower"});
  succeed(site, {"import", shelve(site, "three", {{perf_name, tuned("A:untimed;C:fills")}})});
  succeed(site, {"release", "create", "v4", "--base", "v2"});

  CHECK(exported_text(site, "v1") == first);
  CHECK(exported_text(site, "v2") == found(forward, {{"A", 1}, {"B", 4}, {"C", 9}}) + tuned("A:a1;B:b2"));
  CHECK(exported_text(site, "v3") == found(forward, {{"A", 2}, {"B", 4}, {"C", 9}}) + tuned("A:a2;B:b2"));
  CHECK(exported_text(site, "v4").ends_with(tuned("A:a1;B:b2;C:fills")));

  const Result diff = site.run({"release", "diff", "v2", "v1", "--csv"});
  CHECK(diff.status == 1);
  const std::vector<Row> changes = parse_csv(diff.out);
  REQUIRE(changes.size() == 2);
  CHECK(std::tie(changes[0].at("change"), changes[0].at("old_config"), changes[0].at("new_time_ms")) ==
        std::tuple{"changed", "b2", "5"});
  CHECK(std::tie(changes[1].at("change"), changes[1].at("solver")) == std::tuple{"removed", "C"});
  succeed(site, {"release", "diff", "v2", "v2"});
  CHECK(site.table({"release", "list"}).at(3).at("base") == "v2");
  CHECK_CONTAINS(refusal(site, {"release", "create", "v1"}), "never changes");
  CHECK_CONTAINS(refusal(site, {"release", "create", "a/b"}), "letters, digits");
  CHECK_CONTAINS(refusal(site, {"export", "--release", "v9", "--out", site.folder()}), "no release 'v9'");
}

TEST_CASE("a faster time that names no config does not cost a release its tuned config") {
  Site site;
  const std::string tf32 = std::string{forward_perf} + "xTF32=A:newer\n";
  succeed(site, {"import",
                 shelve(site, "one", {{find_name, found(forward, {{"A", 5}})}, {perf_name, tuned("A:tuned") + tf32}})});
  succeed(site, {"release", "create", "v1"});
  succeed(site, {"import", shelve(site, "two", {{find_name, found(forward, {{"A", 4}})}})});
  succeed(site, {"release", "create", "v2", "--base", "v1"});
  succeed(site, {"release", "create", "v3", "--base", "v2"});
  CHECK(exported_text(site, "v3") == found(forward, {{"A", 4}}) + tuned("A:tuned") + tf32);
  succeed(site, {"release", "diff", "v2", "v3"});
  // Nor does it cost a folder that config.
  succeed(site, {"export", "--out", site.folder() / "v3"});
  CHECK(text_of(site.folder() / "v3" / perf_name) == tuned("A:tuned") + tf32);
}

TEST_CASE("a release of measured records keeps its bytes, and the next drops what broke") {
  Site site;
  Toy toy{.blocks = "[8]", .problems = R"(["twice n=256", "twice n=512"])"};
  const auto tune = [&] { return site.run({"run", toy.write(site.folder()), "--backend", "host", "--workers", "1"}); };
  const auto exported = [&] {
    return text_of(trim(succeed(site, {"export", "--release", "v1", "--out", site.folder() / "out"}).out));
  };
  REQUIRE(tune().status == 0);
  succeed(site, {"release", "create", "v1"});
  const std::string before = exported();

  toy.epilogue = "if (n == 512) y[i] = 7;";
  REQUIRE(tune().status == 1);
  // Both records of v1 are of the old source, and only one has a successor.
  const auto tally = site.table({"release", "create", "v2", "--base", "v1"}).at(0);
  CHECK(tally.at("withdrawn") == "2");
  CHECK(tally.at("added") == "1");
  CHECK(site.table({"best", "--release", "v2"}).size() == 1);
  succeed(site, {"prune"});
  CHECK((exported() == before));
}

TEST_CASE("an export and a release keep an application from a default that computes wrongly") {
  Site site;
  const Toy toy{.blocks = "[8]", .flaws = "[1, 0]", .epilogue = "if (FLAW == 1) y[i] = 7;"};
  succeed(site,
          {"run", toy.write(site.folder()), "--backend", "host", "--workers", "1", "--out", site.folder() / "run"});
  succeed(site, {"release", "create", "v1"});
  succeed(site, {"export", "--release", "v1", "--out", site.folder() / "v1"});
  for (const char* folder : {"run", "v1"}) {
    CHECK(site.table({"db", "lookup", site.folder() / folder, "twice n=512"}).at(0).at("config") == "8,0");
  }
}

TEST_CASE("any chain of releases has the fastest time that it was offered, and cannot be altered") {
  const Database database;
  sql::Connection connection{database.url()};
  sql::Transaction tx{connection};
  Random random{7};
  std::map<std::pair<std::string, std::string>, Millis> fastest;
  std::optional<ReleaseId> base;
  for (int round = 0; round < 8; ++round) {
    store::ReleaseRequest request{.name = std::to_string(round), .base = base};
    for (std::uint64_t more = 1 + random.below(2); more > 0; --more) {
      miopen::Tables tables;
      for (int i = 0; i < 6; ++i) {
        miopen::put_item(tables.find[random.below(2) == 0 ? forward : other_forward],
                         {std::to_string(random.below(8)), Millis{1 + random.below(9)}});
      }
      miopen::for_each_entry(tables, [&](const miopen::Entry& entry) {
        const Millis time = entry.found.value().time;
        Millis& best = fastest.try_emplace({entry.problem, entry.solver}, time).first->second;
        best = std::min(best, time);
      });
      const CampaignId campaign = request.campaigns.emplace_back(store::add_import_campaign(tx, "in"));
      store::add_imported_records(
          tx, store::add_import(tx, campaign, miopen::target_of("gfx90a68").value(), "gfx90a68", {}), tables);
    }
    CHECK(store::add_release(tx, request).records == std::ssize(fastest));
    base = store::find_release(tx, request.name);
    decltype(fastest) held;
    for (const store::Import& import : store::get_imports(tx, {.release = base})) {
      store::for_each_imported_record(tx, import.id, base, store::Timed::either, [&](const miopen::Entry& entry) {
        CHECK(held.try_emplace({entry.problem, entry.solver}, entry.found.value().time).second);
      });
    }
    CHECK(held == fastest);
  }
  CHECK_CONTAINS(message_of([&] { tx.run("DELETE FROM release_omission"); }), "never changed");
}

}  // namespace tunefarm::test
