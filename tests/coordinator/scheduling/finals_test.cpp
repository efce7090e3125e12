#include "search/finals.h"

#include "search/cross_check.h"
#include "tests/support/test.h"

namespace tunefarm::test {
namespace {

// Of `samples` samples with 3% of noise.
Estimate measured(double ms, int samples = 400) { return {Millis{ms}, samples, (samples - 1) * 0.03 * 0.03}; }

Finalist finalist(const std::string& config, double ms, int samples = 400) {
  Finalist made{config, Timing{{Millis{ms}}}};
  made.estimate = measured(ms, samples);
  return made;
}

Observation seen_on(int device, Purpose purpose, const std::string& config, double ms) {
  return {{}, config, purpose, {}, static_cast<DeviceId>(device), measured(ms, 5)};
}

}  // namespace

TEST_CASE("a record gives way only to a confirmed gain, and the winner is never slower than the default") {
  const auto winner = [](double leader, double standard, double record, int samples = 400) {
    const std::vector<Finalist> finalists{finalist("leader", leader, samples), finalist("standard", standard, samples),
                                          finalist("record", record, samples)};
    return choose_winner(finalists, "standard", "record").config;
  };
  CHECK(winner(100, 150, 103) == "leader");
  CHECK(winner(100, 150, 103, 4) == "record");
  CHECK(winner(100, 150, 100.9) == "record");
  CHECK(winner(100, 100.2, 150) == "standard");
  CHECK(winner(100, 100.5, 100.9) == "standard");
}

TEST_CASE("a tie has one winner in any order, and a few lucky samples do not win") {
  std::vector<Finalist> finalists{finalist("a", 100.2), finalist("b", 100), finalist("c", 99.5, 3), finalist("0", 101)};
  std::ranges::sort(finalists, {}, &Finalist::config);
  do {
    CHECK(choose_winner(finalists, {}, {}).config == "a");
  } while (std::ranges::next_permutation(finalists, {}, &Finalist::config).found);
}

TEST_CASE("anchors let a slow device nominate") {
  Scoreboard board{"default"};
  board.add(seen_on(1, Purpose::search, "default", 100));
  for (int i = 0; i < 20; ++i) board.add(seen_on(1, Purpose::search, std::to_string(i), 50 + i * 0.1));
  board.add(seen_on(2, Purpose::anchor, "default", 120));
  board.add(seen_on(2, Purpose::search, "best", 57));
  const auto chosen = leaders(board);
  CHECK(chosen.at(0).config == "best");
  CHECK(chosen.size() <= 6);
}

TEST_CASE("the first config that passes is the anchor where the default fails") {
  Scoreboard board{"default"};
  board.add(seen_on(1, Purpose::search, "x", 10));
  board.add({.config = "default"});
  CHECK(board.anchor() == "x");
  CHECK(board.add(seen_on(2, Purpose::anchor, "x", 20)).value().is_new);
  board.add(seen_on(2, Purpose::search, "y", 18));
  CHECK(leaders(board).at(0).config == "y");
}

TEST_CASE("of two sides far apart, the smaller is doubted, else the faster") {
  const auto suspects = [](const std::vector<double>& times, bool present = true) {
    std::vector<WorkerTime> worker_times;
    for (const double time : times) worker_times.push_back({{}, {}, Millis{time}, Millis{time}, present});
    std::vector<double> found;
    for (const WorkerTime& each : find_dispute(worker_times).value_or(Dispute{}).suspects)
      found.push_back(each.time.count());
    return found;
  };
  CHECK(suspects({10, 12, 40}).empty());
  CHECK(suspects({10, 1}) == std::vector{1.0});
  CHECK(suspects({10, 1}, false).empty());
  CHECK(suspects({10, 11, 1}, false) == std::vector{1.0});
  CHECK(suspects({10, 11, 100}) == std::vector{100.0});
}

}  // namespace tunefarm::test
