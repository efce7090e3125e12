#include <set>

#include "common/protocol/messages.h"
#include "search/proposer.h"
#include "search/scheduling.h"
#include "tests/support/test.h"

namespace tunefarm::test {
namespace {

Space triangle() {
  std::vector<Value> values;
  for (int i = 0; i < 12; ++i) values.emplace_back(i);
  return {{{"a", values}, {"b", values}}, {Expression{"b < a"}}, {}};
}

std::vector<std::string> everything(const Proposer::Plan& plan) { return Proposer{triangle(), plan, {}}.propose(1000); }

}  // namespace

TEST_CASE("improvised configs are valid and new, and reach the whole space") {
  const std::vector<std::string> leaders = GENERATE(std::vector<std::string>{}, std::vector<std::string>{"7,3"});
  Proposer proposer{triangle(), {Strategy::model}, {"7,3"}};
  std::vector<std::string> configs{"7,3"};
  for (int job = 0; job < 100; ++job) {
    proposer.improvise(leaders, 4);
    std::ranges::move(proposer.propose(4), std::back_inserter(configs));
  }
  const std::vector<std::string> valid = everything({});
  CHECK(std::ranges::is_permutation(configs, valid));
}

TEST_CASE("a search proposes its default first, and every valid config once, across restarts") {
  Random random{5};
  for (const Strategy strategy : {Strategy::exhaustive, Strategy::random}) {
    const Proposer::Plan plan{strategy, random.next(), {"7,3"}};
    const std::vector<std::string> whole = everything(plan);
    CHECK(whole.front() == "7,3");
    CHECK(whole.size() == 66);
    CHECK(std::set(whole.begin(), whole.end()).size() == 66);
    std::vector<std::string> pieces;
    for (bool exhausted = false; !exhausted;) {
      Proposer restarted{triangle(), plan, pieces};
      for (std::string& config : restarted.propose(1 + random.below(9))) pieces.push_back(std::move(config));
      exhausted = restarted.exhausted();
    }
    CHECK(pieces == whole);
  }
}

TEST_CASE("the seed decides a random search's order") {
  CHECK(everything({.seed = 1}) == everything({.seed = 1}));
  CHECK(everything({.seed = 1}) != everything({.seed = 2}));
  CHECK(everything({.seed = 1, .most = 10}).size() == 10);
}

TEST_CASE("jobs shrink so that a small search reaches every device") {
  CHECK(job_size(1000, 2) == 8);
  CHECK(job_size(16, 4) == 2);
  CHECK(job_size(3, 64) == 1);
}

TEST_CASE("a message of another version, or a malformed one, is refused with its cause") {
  const auto refusal = [](std::string_view text) {
    return message_of<InputError>([&] { message::decode_request(text); });
  };
  CHECK_CONTAINS(refusal(R"({"version": 99})"), "worker speaks protocol version 99 and the coordinator version 2");
  CHECK_CONTAINS(refusal(R"({"version": 2, "serial": 1, "worker": "w", "body": {"type": "dance"}})"), "'dance'");
  CHECK_CONTAINS(refusal(std::string(100, '[')), "nested");
}

}  // namespace tunefarm::test
