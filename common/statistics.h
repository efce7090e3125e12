#pragma once

#include <span>

#include "common/time.h"

namespace tunefarm {

// `samples` must not be empty.
Millis median(std::span<const Millis> samples);

// True once further warm-up runs would change nothing: the last is no more than 2% faster than the best before it.
bool has_settled(std::span<const Millis> warm_up_runs);

}  // namespace tunefarm
