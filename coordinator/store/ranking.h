#pragma once

#include <span>
#include <vector>

#include "coordinator/store/results.h"

namespace tunefarm {

// A record's place among the solvers of its problem and target.
struct Standing {
  std::int64_t rank = 1;
  bool best_without_workspace = false;
};

// One for each record. They must be in the order that store::get_records gives.
std::vector<Standing> rank_solvers(std::span<const store::StoredRecord> records);

}  // namespace tunefarm
