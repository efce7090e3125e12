#pragma once

#include "search/prediction/tuned_shape.h"

namespace tunefarm {

// Picks up to `most` of the candidates, one at a time: each is the one that most raises the geometric mean, over the
// shapes, of the best time over the best time of those picked. It stops when none helps. Where a valid config was not
// measured, it is taken to lag a little more than it does elsewhere.
std::vector<std::string> pick_portfolio(std::span<const TunedShape> shapes, const std::set<std::string>& candidates,
                                        std::size_t most);

}  // namespace tunefarm
