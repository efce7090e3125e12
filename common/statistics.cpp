#include "common/statistics.h"

#include <algorithm>
#include <vector>

namespace tunefarm {

Millis median(std::span<const Millis> samples) {
  std::vector<Millis> sorted{samples.begin(), samples.end()};
  std::ranges::sort(sorted);
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

bool has_settled(std::span<const Millis> warm_up_runs) {
  if (warm_up_runs.size() < 2) return false;
  return warm_up_runs.back() >= 0.98 * std::ranges::min(warm_up_runs.first(warm_up_runs.size() - 1));
}

}  // namespace tunefarm
