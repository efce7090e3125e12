#pragma once

#include "search/allocation.h"
#include "search/model/model.h"

// What more configs are likely to bring. Each gain is a share of the best time so far, and a mean over many searches:
// most gain nothing, and a few gain much.
namespace tunefarm {

// From the next config.
double expected_gain(std::span<const Finding> findings, bool has_priors);

// From the next `more` configs. `next_gain` is that of the first of them, if it is known.
double gain_from_more(std::optional<double> next_gain, double tried, double more);

// A search that could go on.
struct Prospect {
  SearchStats stats;
  double untried = 0;
  std::int64_t weight = 1;
  Millis problem_best{};
};

// What some more configs of a search cost and bring.
struct Extension {
  double configs = 0;
  Millis cost{};    // In workers' time.
  double gain = 0;  // As a share of the search's own best time.
  Millis saving{};  // Of its problem's weighted time.
};
Extension extend_by(const Prospect& prospect, double configs);

// Divides at most so much of workers' time among the searches, so that they save most. A search gets nothing past the
// point where little is left to gain.
std::vector<Extension> divide_time(std::span<const Prospect> prospects, Millis time);

}  // namespace tunefarm
