#pragma once

#include "search/model/scores.h"

namespace tunefarm::surrogate {

// The share of the best time that one more config is expected to save. `is_guided` says whether there are priors.
double expected_gain(std::span<const Observation> ranking, bool is_guided);

// Whether the best time has stood for so long that more configs are unlikely to pay. `history` is in the order of the
// trials.
bool has_converged(std::span<const Observation> history);

}  // namespace tunefarm::surrogate
