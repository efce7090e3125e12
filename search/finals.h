#pragma once

#include <span>

#include "search/scoreboard.h"

// Which configs enter the finals, and which one wins.
namespace tunefarm {

// The configs that could be the search's best, given its noise, fastest first: at least 3 if it has them, and at most
// 6, or one in 32 of those tried, up to 48.
std::vector<Scoreboard::Score> leaders(const Scoreboard& board);

// How many timed launches the search's finalists may take together: more after a long search, and for quick kernels.
int finals_launches(const Scoreboard& board, std::size_t finalists);

struct Finalist {
  Finalist(std::string perf_config, const Timing& timing);

  std::string config;
  Estimate estimate;
  SamplesByRound rounds;
};

// Of one solver's finalists, which must all have been timed on one device. Those within 0.25% of the fastest are tied,
// and the default wins a tie, else the first perf config in alphabetical order. The current record stays unless the
// winner is faster by more than 1% and by more than noise explains. The result is never slower than the default in
// the rounds that both ran.
// `finalists` must not be empty.
const Finalist& choose_winner(std::span<const Finalist> finalists, const std::optional<std::string>& default_config,
                              const std::optional<std::string>& current_record);

// A record's uncertainty and speed-up. Margins are as in Ratio.
struct RecordFigures {
  double time_margin = 0;
  // The winner's time, scaled by the default-to-winner ratio of the rounds that both ran, so that a change in the
  // device's speed favours neither. Nothing if the default did not pass.
  std::optional<Millis> default_time;
  std::optional<double> speed_up_margin;
};
RecordFigures figures_of(const Finalist& winner, std::span<const Finalist> finalists,
                         const std::optional<std::string>& default_config);

}  // namespace tunefarm
