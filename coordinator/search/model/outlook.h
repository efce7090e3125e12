#pragma once

#include "coordinator/search/model/scores.h"

namespace tunefarm::surrogate {

// Both take the observations in the order of their trials.

// The share of the best time that one more config is expected to save.
double expected_gain(const std::vector<Observation>& history);

// Whether the best time has stood for so long that more configs are unlikely to pay.
bool has_converged(const std::vector<Observation>& history);

}  // namespace tunefarm::surrogate
