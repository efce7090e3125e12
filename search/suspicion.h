#pragma once

#include <optional>
#include <vector>

#include "common/base/time.h"
#include "common/domain/ids.h"
#include "common/domain/target.h"

// When a worker's results cannot be believed.
namespace tunefarm {

// One worker's latest time for the config in question.
struct Testimony {
  WorkerId worker{};
  TrialId trial{};
  Millis time{};
  Millis fastest_sample{};
  bool present = false;           // The worker is connected.
  std::optional<Millis> ceiling;  // The most that a run can have taken, by the worker's clock rather than its device's.
};

struct Dispute {
  std::vector<Testimony> doubted;
  Millis usual{};  // The nearest time of the other side.
};

// Nothing unless the workers fall into two sides, five times apart. The smaller side is doubted. Of equal sides it is
// the faster, since a time that is too low would win, unless a ceiling shows that it really is faster. A worker that
// has gone is doubted only if it is outvoted and fast.
std::optional<Dispute> find_dispute(std::vector<Testimony> testimonies);

// By what factor a device's anchors may move from its first. Other programs share the cores and caches of the host.
double drift_limit(Backend backend);

// How many jobs in a row a worker may spoil, by rejecting what another accepted or by an invalid report.
inline constexpr int most_strikes = 3;

}  // namespace tunefarm
