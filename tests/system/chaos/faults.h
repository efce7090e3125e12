#pragma once

#include <vector>

#include "common/base/enums.h"
#include "common/base/time.h"

namespace tunefarm::chaos {

// The leader is the coordinator that last held the store.
enum class Blow {
  kill_worker,
  drain_worker,
  freeze_worker,
  kill_executor,
  freeze_executor,
  kill_leader,
  freeze_leader,
  kill_standby,
  kill_postgres,
  kill_backend,
  freeze_postgres,
  cut_node,
  cut_leader,
  cut_store
};
constexpr auto enum_names(Blow /*tag*/) {
  return names("kill_worker", "drain_worker", "freeze_worker", "kill_executor", "freeze_executor", "kill_leader",
               "freeze_leader", "kill_standby", "kill_postgres", "kill_backend", "freeze_postgres", "cut_node",
               "cut_leader", "cut_store");
}

struct PlannedFault {
  Blow blow{};
  Millis gap{};  // Since the one before, so faults overlap.
  Millis lasts{};
  std::uint64_t victim = 0;  // Chooses among those that are there to hit.
};

inline constexpr Millis lease_term{2000};

// The same arguments give the same plan, though what each fault meets depends on timing. Every kind is among the
// first 24.
std::vector<PlannedFault> plan_faults(std::uint64_t seed, std::size_t count, bool can_cut);

}  // namespace tunefarm::chaos
