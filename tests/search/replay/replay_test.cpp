#include "search/replay.h"

#include <set>

#include "common/base/random.h"
#include "tests/search/replay/recorded.h"

namespace tunefarm::test {
namespace {

std::vector<std::string> trace_of(const Recording& recording, const ReplayPlan& plan) {
  std::vector<std::string> configs;
  for (const Recording::Row* row : replay_search(recording, plan).tried) configs.push_back(row->config);
  return configs;
}

// 40 rows in a product of about 10^16.
std::string scattered() {
  Random random{3};
  std::string text = "A,B,C,D,E,F,G,H,I,J,K,L,M,N,O,P,time_ms\n";
  for (int row = 0; row < 40; ++row) {
    for (int axis = 0; axis < 16; ++axis) text += fmt::format("{},", random.below(10));
    text += fmt::format("{}\n", 1 + random.uniform());
  }
  return text;
}

}  // namespace

TEST_CASE("a replay tries exactly its budget of distinct configs, the same each time") {
  for (const std::string& text : {bowl(), scattered(), std::string{"A,time_ms\n1,\n2,\n3,\n"}}) {
    const Recording recording = recorded(text);
    for (const Strategy strategy : {Strategy::model, Strategy::random, Strategy::exhaustive}) {
      for (const auto& [budget, batch] : {std::pair<std::size_t, std::size_t>{1, 4}, {18, 4}, {45, 32}}) {
        INFO(name_of(strategy) << " " << recording.rows().size() << " " << budget);
        const ReplayPlan plan{strategy, 7, budget, batch};
        const std::vector<std::string> trace = trace_of(recording, plan);
        CHECK(trace.size() == std::min(budget, recording.rows().size()));
        CHECK(std::set(trace.begin(), trace.end()).size() == trace.size());
        CHECK(trace == trace_of(recording, plan));
      }
    }
  }
}

TEST_CASE("a replay depends on its seed and on the times that it has seen, and on no others") {
  const Recording recording = recorded(bowl());
  const ReplayPlan plan{.seed = 1, .budget = 24, .batch = 4};
  const std::vector<std::string> trace = trace_of(recording, plan);
  CHECK(trace != trace_of(recording, {.seed = 2, .budget = 24}));

  // The last batch was proposed before its own times were known.
  const std::set<std::string> seen{trace.begin(), trace.end() - 4};
  std::string altered = "X,Y,time_ms\n";
  for (const Recording::Row& row : recording.rows()) {
    const std::optional<Millis> time = seen.contains(row.config) ? finding_of(row).time : Millis{0.001};
    altered += fmt::format("{},{}\n", row.config, time ? fmt::format("{}", time->count()) : "");
  }
  CHECK(trace_of(recorded(altered), plan) == trace);
}

TEST_CASE("a prior is matched by name, and is never the space itself") {
  const Recording recording = recorded(bowl());
  const Prior prior = as_prior(recorded(bowl(3, true)), recording);
  REQUIRE(prior.findings.size() == recording.rows().size());
  for (const Finding& finding : prior.findings) {
    CHECK(finding.time.value_or(Millis{}) == 3 * recording.find(finding.config)->time);
  }
  const Prior partial = as_prior(recorded("Y,X,time_ms\n6.0,14.0,2\n6,99,3\n"), recording);
  CHECK(partial.findings.at(0).config == "14,6");
  CHECK(partial.findings.at(1).config == "99,6.0");

  const auto refused = [&](const std::string& text) {
    return message_of<InputError>([&] { as_prior(recorded(text), recording); });
  };
  CHECK_CONTAINS(refused("X,Z,time_ms\n1,1,1\n"), "it has X, Z, and the space has X, Y");
  CHECK_CONTAINS(refused("X,time_ms\n1,1\n"), "needs the same parameters");
  CHECK_CONTAINS(refused(bowl(1, true)), "the space's own times");
}

}  // namespace tunefarm::test
