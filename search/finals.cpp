#include "search/finals.h"

#include <algorithm>
#include <cmath>

namespace tunefarm {
namespace {

constexpr double tie_band = 0.0025;
constexpr double least_gain = 0.01;

// In standard errors.
constexpr double nominating_margin = 3;
constexpr double confirming_margin = 2;

const Finalist* find_finalist(std::span<const Finalist> finalists, const std::optional<std::string>& config) {
  const auto found = std::ranges::find(finalists, config, &Finalist::config);
  return found == finalists.end() ? nullptr : &*found;
}

}  // namespace

std::vector<Scoreboard::Score> leaders(const Scoreboard& board) {
  constexpr std::size_t fewest = 3;
  const std::size_t most = std::clamp<std::size_t>(board.tried() / 32, 6, 48);
  std::vector<Scoreboard::Score> chosen;
  for (Scoreboard::Score& score : board.scores()) {
    if (chosen.size() == most) break;
    if (chosen.size() < fewest ||
        lag(score.estimate, chosen[0].estimate, board.noise(), tie_band) < nominating_margin) {
      chosen.push_back(std::move(score));
    }
  }
  return chosen;
}

int finals_launches(const Scoreboard& board, std::size_t finalists) {
  constexpr Millis negligible{200};
  const std::optional<Millis> best = board.best();
  const double affordable = best ? std::min(negligible / *best, 200.0) : 0;
  const double earned = std::min(0.6 * static_cast<double>(board.tried()), 2000.0);
  return static_cast<int>(std::max({9.0 * static_cast<double>(finalists), affordable, earned}));
}

Finalist::Finalist(std::string perf_config, const Timing& timing)
    : config{std::move(perf_config)},
      estimate{tunefarm::estimate(timing.samples)},
      rounds{by_round(timing.samples, timing.rounds)} {}

const Finalist& choose_winner(std::span<const Finalist> finalists, const std::optional<std::string>& default_config,
                              const std::optional<std::string>& current_record) {
  NoiseMeter meter;
  for (const Finalist& finalist : finalists) meter.add(finalist.estimate);
  // A finalist that was dropped after a few rounds has a noisier time. Adding a standard error keeps it from winning by
  // luck.
  const auto pessimistic_time = [&](const Finalist& finalist) {
    return finalist.estimate.time * std::exp(finalist.estimate.error(meter.noise()));
  };
  const Finalist* winner = &*std::ranges::min_element(finalists, {}, pessimistic_time);
  const Estimate fastest = winner->estimate;
  const Millis limit = (1 + tie_band) * pessimistic_time(*winner);
  for (const Finalist& finalist : finalists) {
    if (pessimistic_time(finalist) <= limit && finalist.config < winner->config) winner = &finalist;
  }
  const Finalist* by_default = find_finalist(finalists, default_config);
  const Finalist* record = find_finalist(finalists, current_record);
  if (by_default != nullptr && pessimistic_time(*by_default) <= limit) winner = by_default;
  if (record != nullptr && (record->estimate.time <= (1 + least_gain) * fastest.time ||
                            lag(record->estimate, fastest, meter.noise()) < confirming_margin)) {
    winner = record;
  }
  return by_default != nullptr && paired_ratio(by_default->rounds, winner->rounds).value < 1 ? *by_default : *winner;
}

RecordFigures figures_of(const Finalist& winner, std::span<const Finalist> finalists,
                         const std::optional<std::string>& default_config) {
  const double time_margin = margin_of_time(winner.rounds, finalists.size());
  const Finalist* by_default = find_finalist(finalists, default_config);
  if (by_default == nullptr) return {time_margin, std::nullopt, std::nullopt};
  if (by_default == &winner) return {time_margin, winner.estimate.time, 0.0};
  const Ratio gain = paired_ratio(by_default->rounds, winner.rounds, finalists.size() - 1);
  return {time_margin, winner.estimate.time * gain.value, gain.margin};
}

}  // namespace tunefarm
