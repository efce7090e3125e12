#pragma once

#include <span>

#include "search/model/candidates.h"
#include "search/model/model.h"

namespace tunefarm::surrogate {

// A finding whose config has been found on the axes.
struct Observation {
  Index index = 0;
  std::optional<double> log_time;  // Nothing if it was rejected.
};

// Nothing if it was rejected, or the time is not a positive number.
std::optional<double> log_time_of(const Finding& finding);

std::size_t count_timed(std::span<const Observation> observations);

// The fastest first and the rejected last.
std::vector<Observation> ranked(std::vector<Observation> observations);

// At most `most` of the ranked observations, still ranked: the best, and an even spread of the rest.
std::vector<Observation> thinned(std::vector<Observation> ranking, std::size_t most);

// What the model learns in place of ranked observations' times: higher is better, with mean 0 and variance 1 unless
// all are alike. Scaling the times changes nothing.
std::vector<float> scores_of(std::span<const Observation> ranking);

// Whether the best time has stood for so long that more configs are unlikely to pay. `history` is oldest first.
bool has_converged(std::span<const Observation> history);

}  // namespace tunefarm::surrogate
