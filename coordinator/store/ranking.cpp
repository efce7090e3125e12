#include "coordinator/store/ranking.h"

namespace tunefarm {

std::vector<Standing> rank_solvers(std::span<const store::StoredRecord> records) {
  std::vector<Standing> standings;
  const store::StoredRecord* previous = nullptr;
  bool found_without_workspace = false;
  for (const store::StoredRecord& each : records) {
    const bool same =
        previous != nullptr && previous->target == each.target && previous->record.problem == each.record.problem;
    found_without_workspace = same && found_without_workspace;
    const bool needs_none = each.record.workspace_bytes == 0;
    standings.push_back({same ? standings.back().rank + 1 : 1, needs_none && !found_without_workspace});
    found_without_workspace = found_without_workspace || needs_none;
    previous = &each;
  }
  return standings;
}

}  // namespace tunefarm
