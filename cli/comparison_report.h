#pragma once

#include "cli/options.h"
#include "coordinator/store/comparison_plan.h"

namespace tunefarm {

struct ComparisonLimits {
  double most_slowdown = 0;  // 0.05 for 5%.
  bool allows_dropped = false;
};

// Prints each problem's verdict, and logs their tally. True if the comparison passed.
bool report_comparison(const std::vector<Pairing>& pairings, const ComparisonLimits& limits,
                       const FormatOptions& format);

}  // namespace tunefarm
