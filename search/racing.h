#pragma once

#include <span>

#include "common/domain/race.h"

// How many times one config is timed in a search.
namespace tunefarm {

bool needs_another_sample(std::span<const Millis> samples, const Race& race);

// A config's time under `rule`. `samples` must not be empty.
Millis time_of(std::span<const Millis> samples, Racing rule = Racing::confidence);

}  // namespace tunefarm
