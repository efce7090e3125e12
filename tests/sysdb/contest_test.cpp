#include "sysdb/library/contest.h"

#include <cmath>
#include <functional>

#include "common/base/random.h"
#include "tests/support/test.h"

using namespace tunefarm;
using library::Contest;

namespace {

// Gives the number of runs of each. `time_ms` takes the candidate and the number of its earlier runs.
std::vector<std::size_t> play(Contest& contest, std::size_t candidates,
                              const std::function<double(std::size_t, std::size_t)>& time_ms) {
  std::vector<std::size_t> runs(candidates);
  while (const auto turn = contest.next_turn()) contest.add(*turn, Millis{time_ms(*turn, runs[*turn]++)});
  return runs;
}

}  // namespace

TEST_CASE("a contest drops clear losers after five runs, and gives equals fifty") {
  Contest contest{3};
  const auto runs = play(contest, 3, [](std::size_t who, std::size_t run) {
    return (who == 1 ? 2 : 1) * (1 + 0.02 * static_cast<double>((run + who) % 3));
  });
  CHECK(runs == std::vector<std::size_t>{50, 5, 50});
  CHECK(contest.winner().value() != 1);
}

TEST_CASE("a slow first run and a few disturbed ones do not cost a candidate the contest") {
  Contest contest{2};
  play(contest, 2, [](std::size_t who, std::size_t run) { return who == 0 ? 1.2 : run < 4 ? 30 : 1; });
  CHECK(contest.winner() == 1);
  CHECK(contest.time_of(1) < Millis{1.1});
}

TEST_CASE("a contest picks a candidate within 2% of the best from noisy times") {
  Random random{3};
  for (int round = 0; round < 40; ++round) {
    std::vector<double> truth(2 + random.below(4));
    for (double& time : truth) time = std::exp(random.uniform() * 0.4);
    Contest contest{truth.size()};
    const auto runs = play(contest, truth.size(), [&](std::size_t who, std::size_t /*run*/) {
      return truth[who] * (1 + 0.1 * random.uniform()) * (random.below(10) == 0 ? 5 : 1);
    });
    CHECK(truth[contest.winner().value()] <= 1.02 * std::ranges::min(truth));
    CHECK(std::ranges::max(runs) <= 50);
  }
}

TEST_CASE("when the winner of a contest is rejected, the next best takes its place") {
  Contest contest{3};
  play(contest, 3, [](std::size_t who, std::size_t /*run*/) { return 3.0 - static_cast<double>(who); });
  for (const std::size_t expected : {2, 1, 0}) {
    REQUIRE(contest.winner() == expected);
    contest.reject(expected);
  }
  CHECK(!contest.winner());
  CHECK(!contest.next_turn());
}
