#pragma once

#include "search/model/model.h"

// What more configs are likely to bring. Each gain is a share of the best time so far, and a mean over many searches:
// most gain nothing, and a few gain much.
namespace tunefarm {

// From the next config.
double expected_gain(std::span<const Finding> findings, bool has_priors);

// From the next `more` configs. `next_gain` is that of the first of them, if it is known.
double gain_from_more(std::optional<double> next_gain, double tried, double more);

}  // namespace tunefarm
