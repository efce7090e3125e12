#include <set>

#include "client/input.h"
#include "coordinator/store/results.h"
#include "tests/coordinator/scheduling/test_farm.h"
#include "tests/support/test.h"

namespace tunefarm::test {
namespace {

using namespace message;

// Three solvers of one primitive. The faster their default, the more workspace they need.
class Rivals {
 public:
  Rivals() {
    add("Fast", "algorithm = 'winograd'\nworkspace = 4096", "[10, 9]");
    add("Middling", "algorithm = 'gemm'\nworkspace = 64\ndynamic = true", "[20, 19]");
    add("Slow", "algorithm = 'direct'", "[30, 29]");
  }

  void add(const std::string& id, const std::string& keys, const std::string& blocks) {
    Toy{.blocks = blocks}.write(folder_.path());
    const std::string toy = read_file(folder_.path() / "twice.toml", 1 << 20);
    write_file(folder_.path() / (id + ".toml"),
               fmt::format("format = 1\nid = '{}'\n{}\n{}", id, keys, toy.substr(toy.find("applicable"))));
  }

  [[nodiscard]] Campaign campaign(const std::string& settings,
                                  const std::string& solvers = "'Fast.toml', 'Middling.toml', 'Slow.toml'",
                                  const Selection& overrides = {}) const {
    const fs::path path = folder_.path() / "rivals.toml";
    write_file(folder_.path() / "small.txt", "twice n=16\ntwice n=256\n");
    write_file(path, fmt::format("solvers = [{}]\nproblems = ['twice n=256']\n{}\n", solvers, settings));
    return client::InputOptions{.input = path, .targets = overrides.targets, .selection = overrides}.load();
  }

 private:
  ScratchFolder folder_;
};

std::vector<std::string> ranked(TestFarm& farm) {
  std::vector<std::string> names;
  for (const store::StoredRecord& each : farm.records()) names.push_back(each.record.solver + " " + each.record.config);
  return names;
}

using Names = std::vector<std::string>;

}  // namespace

TEST_CASE("a problem's solvers meet in one finals job, and the best with no workspace is marked") {
  TestFarm farm;
  farm.join("a");
  farm.enqueue(Rivals{}.campaign(""));
  const std::vector<Job> jobs = farm.work("a");
  CHECK(std::ranges::count(jobs, JobKind::finals, &Job::kind) == 1);
  CHECK(jobs.back().shards.size() == 3);
  CHECK(ranked(farm) == Names{"Fast 9,0", "Middling 19,0", "Slow 29,0"});
  const std::vector<store::SolverRank> ranks = store::rank_solvers(farm.records());
  CHECK(ranks.at(2).rank == 3);
  CHECK(ranks[2].best_without_workspace);
  CHECK_FALSE(ranks[0].best_without_workspace);
  CHECK(farm.records()[0].optimal);
}

TEST_CASE("solvers over the workspace limit are skipped, and the result says so") {
  TestFarm farm;
  farm.join("a");
  farm.enqueue(Rivals{}.campaign("max_workspace = '1KiB'"));
  farm.work("a");
  CHECK(ranked(farm) == Names{"Middling 19,0", "Slow 29,0"});
  CHECK_FALSE(farm.records()[0].optimal);
}

TEST_CASE("one algorithm's failure does not end the others") {
  TestFarm farm;
  farm.join("a");
  farm.enqueue(Rivals{}.campaign(""));
  farm.work("a", [](const std::string& config) {
    return std::stoi(config) <= 10 ? Rejection{Fault::crashed, ""} : TestFarm::by_block(config);
  });
  CHECK(ranked(farm) == Names{"Middling 19,0", "Slow 29,0"});
}

TEST_CASE("a find-only campaign ranks stored and default configs, also those stored under a former id") {
  TestFarm farm;
  farm.join("a");
  Rivals rivals;
  farm.enqueue(rivals.campaign("", "'Fast.toml'"));
  farm.work("a");
  rivals.add("Renamed", "algorithm = 'winograd'\nworkspace = 4096\nformer_ids = ['Fast']", "[10, 9]");
  farm.enqueue(rivals.campaign("find_only = true", "'Renamed.toml', 'Slow.toml'"));
  CHECK(farm.work("a").size() == 1);
  CHECK(farm.trials().empty());
  CHECK(ranked(farm) == Names{"Renamed 9,0", "Slow 30,0"});
  CHECK(farm.read(store::get_progress).state == store::CampaignState::done);
  sql::Transaction tx{farm.connection};
  CHECK(store::get_records(tx, std::nullopt).size() == 2);
}

TEST_CASE("a find-only campaign ranks a solver whose default is not valid") {
  TestFarm farm;
  farm.join("a");
  Rivals rivals;
  rivals.add("Picky", "algorithm = 'direct'\nconstraints = ['BLOCK > 32']", "[32, 64]");
  farm.enqueue(rivals.campaign("find_only = true", "'Picky.toml'"));
  farm.work("a");
  CHECK(ranked(farm) == Names{"Picky 64,0"});
}

TEST_CASE("an unverified record does not displace a verified one") {
  TestFarm farm;
  farm.join("a");
  farm.submit({});
  farm.work("a");
  farm.submit({.epilogue = "y[i] += 0;"});
  farm.work("a", [](const std::string&) { return Timing{{Millis{1}}, Verification::none}; });
  sql::Transaction tx{farm.connection};
  const std::vector<store::StoredRecord> current = store::get_records(tx, std::nullopt);
  REQUIRE(current.size() == 1);
  CHECK(current[0].record.verification == Verification::reference);
}

TEST_CASE("algorithms are switched on and off, and dynamic solvers can be asked for alone") {
  const Rivals rivals;
  const auto ids = [](const Campaign& campaign) {
    Names names;
    for (const auto& solver : campaign.solvers) names.push_back(solver->id);
    return names;
  };
  CHECK(ids(rivals.campaign("algorithms = ['winograd']")) == Names{"Fast"});
  CHECK(ids(rivals.campaign("skip_algorithms = ['winograd']")) == Names{"Middling", "Slow"});
  CHECK(ids(rivals.campaign("dynamic_only = true")) == Names{"Middling"});
  CHECK(ids(rivals.campaign("algorithms = ['winograd']", "'Fast.toml', 'Slow.toml'", {.algorithms = {"direct"}})) ==
        Names{"Slow"});
  CHECK_CONTAINS(message_of<InputError>([&] { std::ignore = rivals.campaign("algorithms = ['winogard']"); }),
                 "did you mean 'winograd'");
  CHECK_CONTAINS(message_of<InputError>([&] { std::ignore = rivals.campaign("max_workspace = '1 gig'"); }),
                 "rivals.toml:3");
}

TEST_CASE("problems are selected by tag, when tuning and when reading records") {
  const Rivals rivals;
  const std::string files = "problem_files = [{ file = 'small.txt', tags = ['tiny-net'] }]\n";
  TestFarm farm;
  farm.join("a");
  Campaign campaign = rivals.campaign(files, "'Slow.toml'");
  campaign.problems.push_back({Problem::from_key("twice n=99")});
  const CampaignId id = farm.enqueue(campaign);
  farm.work("a");
  sql::Transaction tx{farm.connection};
  CHECK(store::get_records(tx, id).size() == 3);
  CHECK(store::get_records(tx, id, {"tiny-net"}).size() == 2);

  apply({.tags = {"tiny-net"}}, campaign);
  CHECK(campaign.problems.size() == 2);
  CHECK_CONTAINS(message_of<InputError>([&] { apply({.tags = {"vgg"}}, campaign); }), "no problem has the tag 'vgg'");
}

TEST_CASE("only a worker that allows commands is given one") {
  TestFarm farm;
  farm.enqueue(client::InputOptions{.input = source_path("examples/command/campaign.toml")}.load());
  farm.join("wary");
  farm.join("cc", false);
  CHECK_FALSE(farm.claim("wary"));
  CHECK_FALSE(farm.claim("cc", Wish::compile));
  farm.ask("trusting", Hello{.name = "trusting", .devices = {{farm.target, "trusting"}}, .runs_commands = true});
  CHECK(farm.claim("trusting"));
}

}  // namespace tunefarm::test
