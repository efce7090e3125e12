#pragma once

#include "search/model/predictor.h"

namespace tunefarm::surrogate {

// By how much a normally distributed score is expected to exceed `best`.
double expected_improvement(double mean, double variance, double best);

// The `count` points that promise most, the most promising first.
std::vector<Index> most_promising(Predictor& predictor, std::span<const Index> points, std::size_t count);

// Up to `count` of `candidates`, each of which promises most once the pending points and those before it are allowed
// for.
std::vector<Index> choose_batch(Predictor& predictor, std::span<const Index> candidates, std::span<const Index> pending,
                                std::size_t count);

}  // namespace tunefarm::surrogate
