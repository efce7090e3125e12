#pragma once

#include <optional>
#include <vector>

#include "common/base/time.h"
#include "common/domain/ids.h"
#include "common/domain/target.h"

// How a worker with false results is detected.
namespace tunefarm {

// One worker's latest time for the config in question.
struct WorkerTime {
  WorkerId worker{};
  TrialId trial{};
  Millis time{};
  Millis fastest_sample{};
  bool is_connected = false;
  std::optional<Millis> wall_clock_bound;  // The longest that a run can have taken, by the host's clock.
};

struct Dispute {
  std::vector<WorkerTime> suspects;
  Millis usual{};  // The nearest time of the trusted group.
};

// Nothing unless the times form two groups, a factor of five apart. The smaller group is suspect. Of equal groups the
// faster is, since a time that is too low would win, unless the host's clock confirms it. A worker that has
// disconnected is suspect only if it is in a fast minority.
std::optional<Dispute> find_dispute(std::vector<WorkerTime> worker_times);

// The factor by which a device's anchor times may drift. A CPU gets more, since other programs share its cores.
double drift_limit(Hardware hardware);

// A worker is quarantined after this many bad jobs in a row: invalid reports, or rejections of what another accepted.
inline constexpr int most_strikes = 3;

}  // namespace tunefarm
