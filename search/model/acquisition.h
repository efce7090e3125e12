#pragma once

#include "search/model/predictor.h"

namespace tunefarm::surrogate {

// By how much a normally distributed score is expected to exceed `best`.
double expected_improvement(double mean, double variance, double best);

// The `count` points with the greatest expected improvement, greatest first.
std::vector<Index> most_promising(Predictor& predictor, std::span<const Index> points, std::size_t count);

// Picks up to `count` candidates greedily by expected improvement. Pending points and earlier picks are assumed to
// score as predicted, so a batch spreads out.
std::vector<Index> choose_batch(Predictor& predictor, std::span<const Index> candidates, std::span<const Index> pending,
                                std::size_t count);

}  // namespace tunefarm::surrogate
