#pragma once

#include <optional>
#include <span>

#include "common/enums.h"
#include "common/statistics.h"

// How many times one config is timed in a search.
namespace tunefarm {

enum class Racing {
  confidence,  // One probe, then more while the config could still win.
  miopen       // One probe, then four more if it is within 1.05 times the best. Their mean is the time.
};
constexpr auto enum_names(Racing /*tag*/) { return names("confidence", "miopen"); }

struct Race {
  int most_samples = 5;
  std::optional<Millis> best;  // The time to beat on this device. Without one, all the samples are taken.
  Racing rule = Racing::confidence;
  double noise = assumed_noise;
};

bool needs_another_sample(std::span<const Millis> samples, const Race& race);

// A config's time under `rule`. `samples` must not be empty.
Millis time_of(std::span<const Millis> samples, Racing rule = Racing::confidence);

}  // namespace tunefarm
