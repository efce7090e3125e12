#pragma once

#include <optional>
#include <span>

#include "common/enums.h"
#include "common/time.h"

// How many times one config is timed in a search.
namespace tunefarm {

enum class Racing {
  confidence,  // One probe, then more while the config could still win.
  miopen       // One probe, then four more if it is within 1.05 times the best. Their mean is the time.
};
constexpr auto enum_names(Racing /*tag*/) { return names("confidence", "miopen"); }

// One sample's standard deviation, as a share of the time, until a search has measured it.
inline constexpr double assumed_noise = 0.03;

struct Race {
  int most_samples = 5;
  std::optional<Millis> best;  // The time to beat on this device. Without one, no config gives up.
  Racing rule = Racing::confidence;
  double noise = assumed_noise;
};

bool needs_another_sample(std::span<const Millis> samples, const Race& race);

// A config's time under `rule`. `samples` must not be empty.
Millis time_of(std::span<const Millis> samples, Racing rule = Racing::confidence);

}  // namespace tunefarm
