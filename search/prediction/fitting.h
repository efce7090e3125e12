#pragma once

#include "search/prediction/tuned_shape.h"

namespace tunefarm {

// All that any method needs, from `shapes`, which must not be empty. Of more shapes than a model holds, the first are
// kept. A config of the portfolio gets a curve if enough shapes have its time and cost. No `banned` config is kept.
SolverModel fit_shapes(std::span<const TunedShape> shapes, std::span<const std::string> portfolio,
                       const std::set<std::string>& banned, int compute_units);

}  // namespace tunefarm
