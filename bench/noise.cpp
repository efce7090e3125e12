// How often noise and unequal devices cost a search its best config, and how many launches it takes to prevent that.
// The decisions are the farm's own code; the devices are simulated from recorded times.
// usage: bench-noise [--seeds N] RECORDING...

#include <cmath>
#include <deque>
#include <numbers>
#include <numeric>

#include "common/base/random.h"
#include "common/base/text.h"
#include "search/finals.h"
#include "search/proposer.h"
#include "search/racing.h"
#include "search/recording/recording.h"
#include "search/scheduling.h"
#include "worker/measure/rounds.h"

namespace tunefarm {
namespace {

constexpr std::size_t device_count = 8;
constexpr std::size_t config_count = 1000;
constexpr double speed_range = 0.08;
constexpr double sample_noise = 0.03;
constexpr double doubled_share = 0.02;
constexpr int fixed_samples = 7;

// One run's devices and configs. A config is named by its row, and the first stands for the default.
class Simulation {
 public:
  Simulation(const std::vector<Recording::Row>& rows, std::uint64_t seed) : rows_{rows}, random_{scramble(seed)} {
    const Permutation order{rows.size(), seed};
    for (std::size_t i = 0; i < std::min(config_count, rows.size()); ++i) configs.push_back(std::to_string(order(i)));
    // Evenly over the whole range, which is harder than a random draw from it.
    const Permutation rank{device_count, seed};
    for (std::size_t i = 0; i < device_count; ++i) {
      slowness_.push_back(1 + speed_range * static_cast<double>(rank(i)) / (device_count - 1));
    }
  }

  template <class More>
  Outcome run(const std::string& config, std::size_t device, const More& more) {
    const Recording::Row& row = rows_[std::stoul(config)];
    if (row.status != Recording::Status::ok) return Rejection{Fault::launch_failed};
    Timing timing;
    for (; more(timing.samples); ++launches) {
      const double disturbance = random_.uniform() < doubled_share ? 2 : 1;
      timing.samples.push_back(row.time * slowness_[device] * (1 + sample_noise * normal()) * disturbance);
    }
    return timing;
  }

  worker::Measure measure(const std::string& config, std::size_t device) {
    return [this, config, device](const Race& race, executor::Scrutiny /*scrutiny*/) {
      return run(config, device, [&](std::span<const Millis> samples) { return needs_another_sample(samples, race); });
    };
  }

  // The true time of `config` over that of the best one tried, less 1.
  [[nodiscard]] double regret(const std::string& config) const {
    Millis best = Millis::max();
    for (const std::string& each : configs) {
      if (const Recording::Row& row = rows_[std::stoul(each)]; row.status == Recording::Status::ok)
        best = std::min(best, row.time);
    }
    return rows_[std::stoul(config)].time / best - 1;
  }

  std::vector<std::string> configs;
  std::int64_t launches = 0;

 private:
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - random_.uniform()));
    return radius * std::cos(2 * std::numbers::pi * random_.uniform());
  }

  const std::vector<Recording::Row>& rows_;
  Random random_;
  std::vector<double> slowness_;
};

// The devices take jobs in turn. A job's results arrive only when its device takes the next, as in a busy farm.
void search(Simulation& simulation, Scoreboard& board) {
  std::vector<worker::Pacer> pacers(device_count);
  std::deque<std::vector<Observation>> in_flight;
  const auto deliver = [&] {
    for (const Observation& observation : in_flight.front()) board.add(observation);
    in_flight.pop_front();
  };
  std::span<const std::string> left{simulation.configs};
  for (std::size_t device = 0; !left.empty(); device = (device + 1) % device_count) {
    if (in_flight.size() == device_count) deliver();
    const std::size_t size = job_size(left.size(), device_count);
    message::Shard shard{.configs = {left.begin(), left.begin() + static_cast<std::ptrdiff_t>(size)}};
    left = left.subspan(size);
    board.fill_in(shard);
    pacers[device].start(shard, Racing::confidence);
    std::vector<Observation>& results = in_flight.emplace_back();
    const auto time = [&](const std::string& config, Purpose purpose) {
      const Outcome outcome = pacers[device].time(config, simulation.measure(config, device));
      Observation& seen = results.emplace_back(Observation{{}, config, purpose, {}, static_cast<DeviceId>(device)});
      if (const auto* timing = std::get_if<Timing>(&outcome)) seen.estimate = estimate(timing->samples);
    };
    if (shard.anchor && shard.anchor->config != shard.configs[0]) time(shard.anchor->config, Purpose::anchor);
    for (const std::string& config : shard.configs) time(config, Purpose::search);
  }
  while (!in_flight.empty()) deliver();
}

std::string by_the_farm(Simulation& simulation) {
  const std::string standard = simulation.configs[0];
  Scoreboard board{standard};
  search(simulation, board);
  std::vector<worker::Entrant> entrants;
  for (const Scoreboard::Score& leader : leaders(board)) {
    if (leader.config != standard) entrants.push_back({0, leader.config, simulation.measure(leader.config, 0)});
  }
  if (!board.is_rejected(standard)) entrants.push_back({0, standard, simulation.measure(standard, 0)});
  const message::Shard shard{.launches = finals_launches(board, entrants.size()), .incumbents = {standard}};
  const std::vector<Outcome> outcomes = worker::hold_finals({&shard, 1}, entrants);
  std::vector<Finalist> finalists;
  for (std::size_t i = 0; i < entrants.size(); ++i) {
    finalists.emplace_back(entrants[i].config, std::get<Timing>(outcomes[i]));
  }
  return choose_winner(finalists, standard, std::nullopt).config;
}

// The lowest mean wins, whatever device it came from. `more` is told the best so far.
template <class More>
std::string by_lowest_time(Simulation& simulation, const More& more) {
  std::optional<Millis> best;
  std::string winner;
  for (std::size_t i = 0; const std::string& config : simulation.configs) {
    const Outcome outcome = simulation.run(config, i++ / 8 % device_count,
                                           [&](std::span<const Millis> samples) { return more(samples, best); });
    const auto* timing = std::get_if<Timing>(&outcome);
    if (timing == nullptr || time_of(timing->samples, Racing::miopen) >= best.value_or(Millis::max())) continue;
    best = time_of(timing->samples, Racing::miopen);
    winner = config;
  }
  return winner;
}

std::string by_miopen(Simulation& simulation) {
  return by_lowest_time(simulation, [](std::span<const Millis> samples, std::optional<Millis> best) {
    return needs_another_sample(samples, {.best = best, .rule = Racing::miopen});
  });
}

template <int count>
std::string by_fixed_samples(Simulation& simulation) {
  return by_lowest_time(simulation, [](auto samples, auto /*best*/) { return std::ssize(samples) < count; });
}

void report(const Recording& recording, std::string_view name, std::string (*choose)(Simulation&), int seeds) {
  int within = 0;
  double regrets = 0;
  std::vector<std::int64_t> launches;
  for (int seed = 0; seed < seeds; ++seed) {
    Simulation simulation{recording.rows(), static_cast<std::uint64_t>(seed)};
    const double regret = simulation.regret(choose(simulation));
    within += regret <= 0.01 ? 1 : 0;
    regrets += regret;
    launches.push_back(simulation.launches);
  }
  fmt::print("| {} | {} | {:.1f}% | {:.2f}% | {} | {} |\n", recording.name(), name, 100.0 * within / seeds,
             100 * regrets / seeds, std::accumulate(launches.begin(), launches.end(), std::int64_t{0}) / seeds,
             std::ranges::max(launches));
}

int measure_noise(std::span<char*> arguments) {
  int seeds = 500;
  if (arguments.size() >= 2 && std::string_view{arguments[0]} == "--seeds") {
    seeds = parse_number<int>(arguments[1]).value_or(0);
    arguments = arguments.subspan(2);
  }
  if (arguments.empty() || seeds < 1) throw InputError{"usage: bench-noise [--seeds N] RECORDING..."};
  fmt::print("| Space | Rule | Within 1% | Mean loss | Mean launches | Most launches |\n|---|---|---|---|---|---|\n");
  for (const char* path : arguments) {
    const Recording recording{path};
    report(recording, "tunefarm", by_the_farm, seeds);
    report(recording, "MIOpen's rule", by_miopen, seeds);
    report(recording, "lowest of one sample", by_fixed_samples<1>, seeds);
    report(recording, "lowest mean of seven", by_fixed_samples<fixed_samples>, seeds);
  }
  return 0;
}

}  // namespace
}  // namespace tunefarm

int main(int argc, char** argv) try {
  return tunefarm::measure_noise({argv + 1, argv + argc});
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
