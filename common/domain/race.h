#pragma once

#include <optional>

#include "common/base/enums.h"
#include "common/base/statistics.h"

namespace tunefarm {

// The rule for how many times one config is timed in a search.
enum class Racing {
  confidence,  // One sample, then more while the config could still win.
  miopen       // One sample, then four more if it is within 1.05 times the best. Their mean is the time.
};
constexpr auto enum_names(Racing /*tag*/) { return names("confidence", "miopen"); }

struct Race {
  int most_samples = 5;
  std::optional<Millis> best;  // The time to beat on this device. Without one, all the samples are taken.
  Racing rule = Racing::confidence;
  double noise = assumed_noise;
};

}  // namespace tunefarm
