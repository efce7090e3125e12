#include "client/db/merge.h"

#include "common/base/random.h"
#include "spec/solver/manifest.h"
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

std::string winning_config(const std::vector<miopen::Tables>& inputs, MergeRule rule) {
  std::vector<client::Conflict> conflicts;
  const std::string config = client::merge_perf(inputs, rule, conflicts).at(backward_perf_key).at(0).config;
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
  const SystemDb merged = client::merge_native({with("a", 1, {old, other}), with("b", 2, {last}), with("c", 3, {})},
                                               MergeRule::fastest, conflicts);
  CHECK(merged.records.at(0).config == "a");
  CHECK(merged.models == std::vector{last, other});
  CHECK(merged.builds.size() == 3);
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
    const miopen::FindDb merged = client::merge_find(inputs, MergeRule::fastest, conflicts);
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
