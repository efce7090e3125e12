#include "client/db/merge.h"

#include "common/base/random.h"
#include "common/base/text.h"
#include "spec/solver/manifest.h"
#include "sysdb/native.h"
#include "tests/miopen/files/samples.h"

namespace tunefarm::test {
namespace {

using client::MergeRule;

// The solver A with a config for the backward perf key, and times for some problems.
miopen::Tables tuned(const char* config, const std::map<std::string, double>& times) {
  miopen::Tables tables{.perf = {{backward_perf_key, {{"A", config}}}}};
  for (const auto& [key, time] : times) tables.find[key] = {{"A", Millis{time}}};
  return tables;
}

client::ReportConflict gather_into(std::vector<client::Conflict>& conflicts) {
  return [&](const client::Conflict& conflict) { conflicts.push_back(conflict); };
}

miopen::Tables merged_tables(client::ItemKind kind, const std::vector<miopen::Tables>& inputs, MergeRule rule,
                             std::vector<client::Conflict>& conflicts) {
  client::TableMerger merger{kind};
  for (const miopen::Tables& input : inputs) merger.add(input);
  return merger.finish(rule, gather_into(conflicts));
}

std::string winning_config(const std::vector<miopen::Tables>& inputs, MergeRule rule) {
  std::vector<client::Conflict> conflicts;
  const miopen::PerfDb merged = merged_tables(client::ItemKind::perf, inputs, rule, conflicts).perf;
  const std::string config = merged.at(backward_perf_key).at(0).config;
  CHECK(conflicts.size() == inputs.size() - 1);
  return config;
}

TEST_CASE("a perf config follows its time's verdict") {
  const auto fast = tuned("fast", {{from_14_key, 1}});
  const auto slow = tuned("slow", {{from_14_key, 2}});
  const auto zero = tuned("zero", {{from_14_key, 0}});
  const auto untimed = tuned("untimed", {});
  CHECK(winning_config({slow, fast, untimed, zero}, MergeRule::fastest) == "fast");
  CHECK(winning_config({fast, slow, zero}, MergeRule::newest) == "slow");
  CHECK(winning_config({fast, untimed}, MergeRule::newest) == "untimed");
  CHECK(winning_config({tuned("older", {}), untimed}, MergeRule::fastest) == "untimed");
  // The slowest problem that both have timed decides.
  const auto both = tuned("both", {{from_14_key, 1.5}, {from_13_key, 8}});
  CHECK(winning_config({fast, both}, MergeRule::fastest) == "fast");
  CHECK(winning_config({both, tuned("other", {{from_14_key, 1}, {from_13_key, 9}})}, MergeRule::fastest) == "both");
}

TEST_CASE("a merge keeps each solver's last model, and the code that a model may need") {
  const auto tiled = find_builtin_solver("GemmTiled");
  const auto split = find_builtin_solver("GemmSplitK");
  const auto with = [&](const char* name, double time, const std::vector<SolverModel>& models) {
    SystemDb db{.records = {{"gemm", tiled->id, name, tiled->bundle.hash(), Millis{time}}}, .models = models};
    db.solvers = {tiled, split};
    db.records[0].build = db.builds.emplace_back(Build{hash_of(name)}).key;
    return db;
  };
  const SolverModel old{tiled->id, tiled->bundle.hash(), {"older compiler"}};
  const SolverModel last{tiled->id, tiled->bundle.hash()};
  const SolverModel other{split->id, split->bundle.hash()};
  std::vector<client::Conflict> conflicts;
  const std::array inputs{with("a", 1, {old, other}), with("b", 2, {last}), with("c", 3, {})};
  const SystemDb merged = contents_of(client::merge_native(
      {stream_of(inputs[0]), stream_of(inputs[1]), stream_of(inputs[2])}, MergeRule::fastest, gather_into(conflicts)));
  CHECK(merged.records.at(0).config == "a");
  CHECK(merged.models == std::vector{last, other});
  CHECK(merged.builds.size() == 3);
}

TEST_CASE("a merge of native files drops the code that only losers and refuted records used") {
  const auto solver = find_builtin_solver("GemmTiled");
  const ScratchFolder folder;
  // Each record is a problem, a time, and a config that also names its build. Its first letter names the code object.
  const auto file_with = [&](const char* name, const std::vector<std::tuple<std::string, double, std::string>>& records,
                             const std::set<RejectedConfig>& rejected) {
    SystemDb db{.solvers = {solver}, .rejected = rejected};
    for (const auto& [problem, time, config] : records) {
      const Bytes code{config.substr(0, 1)};
      db.objects[hash_of(code.data)] = compress(code);
      db.records.push_back({problem, solver->id, config, solver->bundle.hash(), Millis{time}});
      db.records.back().build = db.builds.emplace_back(Build{hash_of(config), hash_of(code.data)}).key;
    }
    write_native(db, folder.path() / name);
    return stream_native(folder.path() / name);
  };
  const RejectedConfig refutation{solver->content_hash, "d1", solver->verification_hash, "s", "2020"};
  std::vector<client::Conflict> conflicts;
  const SystemDb merged = contents_of(client::merge_native(
      {file_with("old.tfdb", {{"p", 2, "a1"}, {"q", 1, "a2"}, {"r", 2, "b1"}, {"s", 1, "d1"}, {"t", 2, "a2"}}, {}),
       file_with("new.tfdb", {{"p", 1, "c1"}, {"r", 1, "c1"}, {"s", 2, "c2"}, {"t", 1, "c2"}}, {refutation})},
      MergeRule::fastest, gather_into(conflicts)));
  CHECK(join(strings_of(merged.records, &Record::config), " ") == "c1 a2 c1 c2 c2");
  CHECK(conflicts.size() == 4);
  std::set<Hash> builds;
  for (const Build& build : merged.builds) builds.insert(build.key);
  CHECK(builds == std::set{hash_of("a2"), hash_of("c1"), hash_of("c2")});
  CHECK(merged.objects == std::map{std::pair{hash_of("a"), compress({"a"})}, {hash_of("c"), compress({"c"})}});
}

TEST_CASE("a spool gives back its rows as often as it is asked, however many have gone to its file") {
  Random random{3};
  for (const std::size_t count : {0, 1, 5000}) {
    std::vector<std::optional<std::string>> rows(count);
    client::Spool<std::optional<std::string>> spool;
    for (auto& row : rows) {
      if (random.below(4) > 0) row.emplace(random.below(2000), static_cast<char>(random.next()));
      spool.add(row);
    }
    for (int pass = 0; pass < 2; ++pass) {
      std::vector<std::optional<std::string>> read;
      for_each_row(spool.rows(), [&](const auto& row) { read.push_back(row); });
      CHECK((read == rows));
    }
  }
}

TEST_CASE("every item of a merge is kept or listed as a conflict, and no slower one wins") {
  Random random{7};
  for (int round = 0; round < 100; ++round) {
    std::vector<miopen::Tables> inputs(2 + random.below(3));
    for (miopen::Tables& input : inputs) {
      for (int i = 0; i < 4; ++i) {
        miopen::put_item(input.find[random.below(2) == 0 ? from_13_key : from_14_key],
                         {std::to_string(random.below(3)), Millis{static_cast<double>(random.below(4))}});
      }
    }
    std::vector<client::Conflict> conflicts;
    const miopen::FindDb merged = merged_tables(client::ItemKind::find, inputs, MergeRule::fastest, conflicts).find;
    std::size_t lost = 0;
    for (const miopen::Tables& input : inputs) {
      for (const auto& [key, record] : input.find) {
        for (const miopen::FindItem& item : record) {
          const miopen::FindItem* const kept = miopen::find_item(merged, key, item.solver);
          REQUIRE(kept != nullptr);
          if (*kept != item) ++lost;
          if (item.time.count() > 0) CHECK((kept->time.count() > 0 && kept->time <= item.time));
        }
      }
    }
    CHECK(conflicts.size() == lost);
  }
}

}  // namespace
}  // namespace tunefarm::test
