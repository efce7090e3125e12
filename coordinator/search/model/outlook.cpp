#include "coordinator/search/model/outlook.h"

#include <algorithm>
#include <cmath>

namespace tunefarm::surrogate {

double expected_gain(const std::vector<Observation>& history) {
  return 0.1 / std::pow(1 + static_cast<double>(history.size()) / 8, 2);
}

bool has_converged(const std::vector<Observation>& history) {
  constexpr double worthwhile = 0.01;
  constexpr std::size_t patience = 100;
  double mark = HUGE_VAL;
  std::size_t marked_at = 0;
  for (std::size_t i = 0; i < history.size(); ++i) {
    if (history[i].log_time.value_or(HUGE_VAL) >= mark - worthwhile) continue;
    mark = *history[i].log_time;
    marked_at = i;
  }
  return history.size() >= marked_at + patience;
}

}  // namespace tunefarm::surrogate
