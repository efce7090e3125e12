#include <cmath>

#include "common/base/random.h"
#include "coordinator/dashboard/analysis.h"
#include "search/finals.h"
#include "search/racing.h"
#include "tests/support/test.h"
#include "worker/measure/rounds.h"

namespace tunefarm::test {
namespace {

// How a device double strays. Each is a share of the time.
struct Unrest {
  double of_sample = 0;
  double of_turn = 0;
  double first_round = 0;  // At most.
  double spells = 0;       // The share of turns that take 1.55 times as long.
};

// Of the farm's own finals, between a default and `rivals` configs that are all `truth` times as fast.
SpeedUp shown_speed_up(double truth, int rivals, const Unrest& unrest, Random& random) {
  const auto about_one = [&](double scatter) {
    return 1 + 2 * scatter * (random.uniform() + random.uniform() + random.uniform() - 1.5);
  };
  const message::Shard shard{.launches = 200, .incumbents = {"0"}};
  std::vector<worker::Entrant> entrants;
  for (int i = 0; i <= rivals; ++i) {
    entrants.push_back({0, std::to_string(i), [&, i](const Race& race, executor::Scrutiny scrutiny) -> Outcome {
                          Millis time{(i == 0 ? 0.01 : 0.01 / truth) * about_one(unrest.of_turn)};
                          if (scrutiny == executor::Scrutiny::thorough)
                            time *= 1 + unrest.first_round * random.uniform();
                          if (random.uniform() < unrest.spells) time *= 1.55;
                          Timing timing;
                          while (needs_another_sample(timing.samples, race)) {
                            timing.samples.push_back(time * about_one(unrest.of_sample));
                          }
                          return timing;
                        }});
  }
  std::vector<Finalist> finalists;
  for (const Outcome& outcome : worker::hold_finals({&shard, 1}, entrants)) {
    finalists.emplace_back(std::to_string(finalists.size()), std::get<Timing>(outcome));
  }
  const Finalist& winner = choose_winner(finalists, "0", std::nullopt);
  const RecordFigures figures = figures_of(winner, finalists, "0");
  return speed_up(figures.default_time.value(), winner.estimate.time, figures.speed_up_margin);
}

constexpr Unrest calm_device{.of_sample = 0.01, .of_turn = 0.005};
constexpr Unrest busy_device{.of_sample = 0.05, .of_turn = 0.03, .first_round = 0.8, .spells = 0.1};

}  // namespace

TEST_CASE("identical code shows no speed-up, however many copies race on however busy a device") {
  const int rivals = GENERATE(1, 2, 12);
  Random random{7};
  for (const Unrest& unrest : {calm_device, busy_device}) {
    int claims = 0;
    for (int run = 0; run < 300; ++run) {
      const SpeedUp shown = shown_speed_up(1, rivals, unrest, random);
      CHECK(shown.value >= 1);
      CHECK(shown.value < 1.3);
      claims += shown.value > 1 ? 1 : 0;
    }
    CHECK(claims <= 3);
  }
}

TEST_CASE("a real speed-up is shown, and its uncertainty covers the truth") {
  Random random{7};
  for (const auto& [truth, unrest] : {std::pair{1.08, calm_device}, {3.0, calm_device}, {2.0, busy_device}}) {
    INFO(truth);
    int right = 0;
    for (int run = 0; run < 200; ++run) {
      const SpeedUp shown = shown_speed_up(truth, 3, unrest, random);
      right += shown.value > 1 && std::abs(shown.value - truth) <= shown.uncertainty.value() ? 1 : 0;
    }
    CHECK(right >= 190);
  }
}

TEST_CASE("gains that are each within their margin do not add up to a gain") {
  const auto total_for = [](double before) {
    const store::reading::Gain gain{
        .before = {{.time = Millis{before}}}, .after = {{.time = Millis{1}}}, .margin = 0.1};
    return dashboard::totals_by_target(std::vector(1000, gain)).at(0).overall.value;
  };
  CHECK(total_for(1.0625) == 1);
  CHECK(total_for(1.25) == 1.25);
}

}  // namespace tunefarm::test
