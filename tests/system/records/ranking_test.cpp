#include "sysdb/ranking.h"

#include <random>

#include "client/db/merge.h"
#include "spec/solver/manifest.h"
#include "tests/system/records/project.h"

namespace tunefarm::test {
namespace {

Record timed(std::string solver, double time_ms, std::string device, TimingMode mode = TimingMode::cold) {
  return {.solver = std::move(solver), .time = Millis{time_ms}, .timing_mode = mode, .device = std::move(device)};
}

std::string order_of(std::vector<Record> records) {
  rank_records(std::span{records});
  std::string order;
  for (const Record& record : records) order += record.solver;
  return order;
}

}  // namespace

TEST_CASE("a solver that was timed by itself, later and elsewhere, neither takes nor loses the lead by its time") {
  std::vector<Record> records{timed("A", 2, "one"), timed("B", 3, "one")};
  records[1].was_beaten = true;
  records[0].measured_at = records[1].measured_at = "2020";
  const auto again = [&](std::size_t which, double time_ms) {
    std::vector<Record> later = records;
    later[which] = timed(records[which].solver, time_ms, "two");
    later[which].measured_at = "2021";
    return order_of(later);
  };
  CHECK(again(0, 9) == "AB");
  CHECK(again(1, 1) == "AB");
}

TEST_CASE("scaling the times of one device or timing mode never changes the ranking") {
  std::mt19937 random{3};
  for (int round = 0; round < 200; ++round) {
    std::vector<Record> records;
    for (const char* solver : {"A", "B", "C", "D", "E"}) {
      Record& record = records.emplace_back(timed(solver, 1.0 + static_cast<double>(random() % 1000),
                                                  std::to_string(random() % 2), static_cast<TimingMode>(random() % 2)));
      record.measured_at = std::to_string(random() % 2);
      record.was_beaten = random() % 2 == 0;
    }
    std::vector<Record> scaled = records;
    for (Record& record : scaled) record.time *= are_comparable(record, records[0]) ? 1024 : 1.0 / 1024;
    std::vector<Record> mirrored = records;
    for (Record& record : mirrored) record.time *= are_comparable(record, records[0]) ? 1.0 / 1024 : 1024;
    REQUIRE(order_of(scaled) == order_of(mirrored));
  }
}

TEST_CASE("a warm time does not beat a cold one in an export or in the library") {
  Desk desk;
  desk.ship({.id = "Cold", .kernel = "slowly(2 * x[i])", .preamble = slowly, .blocks = "[16]"});
  const Result warm = desk.tune(
      Project{.folder = "two", .id = "Warm", .blocks = "[16]", .settings = R"(timing = "warm")"}, {"--out", desk.db});
  CHECK_CONTAINS(warm.err, "different timing modes");
  CHECK(desk.answer("map n=256") == "Cold 16 system");
  CHECK(desk.table({"best", "--all"}).at(0).at("solver") == "Cold");
  for (const Record& record : Desk::records_in(desk.db)) CHECK(record.repeatable == true);
}

TEST_CASE("MIOpen's find-db gets no warm time to rank against a cold one") {
  Desk desk;
  for (const auto& [solver, timing] : {std::pair{"ConvImplicitGemm", "cold"}, {"ConvNaive", "warm"}}) {
    write_file(desk.folder() / "campaign.toml",
               fmt::format("solvers = ['{}']\ntiming = '{}'\nmax_configs = 1\n"
                           "problems = ['MIOpenDriver conv -n 1 -c 8 -H 8 -W 8 -k 8 -y 1 -x 1 -F 1']\n",
                           solver, timing));
    REQUIRE(desk.tune(desk.folder() / "campaign.toml").status == 0);
  }
  const Result exported = desk.run({"export", "--all", "--format", "miopen", "--out", desk.db});
  CHECK_CONTAINS(exported.err, "such as that of ConvNaive");
  std::string find_db;
  for (const std::string_view file : split(exported.out, '\n')) {
    if (file.ends_with("fdb.txt")) find_db += read_file(file, 1 << 20);
  }
  CHECK_CONTAINS(find_db, "ConvImplicitGemm");
  CHECK(!contains(find_db, "ConvNaive"));
}

TEST_CASE("a merge drops a record that another input has found wrong, and holds no two devices' times together") {
  const ScratchFolder folder;
  const auto solver = load_solver(Project{}.write(folder.path()));
  const auto db_with = [&](const std::string& config, double time_ms, std::string device, const std::string& date) {
    Record record = timed("Map", time_ms, std::move(device));
    std::tie(record.problem, record.config, record.measured_at) = std::tuple{"map n=256", config, date};
    record.solver_bundle = solver->bundle.hash();
    record.toolchain.compiler = "cc";
    return SystemDb{.records = {record}, .solvers = {solver}};
  };
  const auto winner = [](const SystemDb& older, const SystemDb& newer) {
    const auto ignore = [](const client::Conflict& /*conflict*/) {};
    const StreamedDb merged = merge_native({stream_of(older), stream_of(newer)}, client::MergeRule::fastest, ignore);
    return contents_of(merged).records.at(0).config;
  };
  const SystemDb fast = db_with("16", 1, "one", "2020");
  SystemDb slow = db_with("32", 2, "one", "2021");
  CHECK(winner(fast, slow) == "16");
  CHECK(winner(fast, db_with("32", 2, "two", "2021")) == "32");
  slow.rejected = {{solver->content_hash, "16", solver->verification_hash, "map n=512", "2021"}};
  CHECK(winner(fast, slow) == "16");
  slow.rejected = {{solver->content_hash, "16", solver->verification_hash, "map n=256", "2021"}};
  CHECK(winner(fast, slow) == "32");
}

}  // namespace tunefarm::test
