#include "search/cross_check.h"

#include <algorithm>

namespace tunefarm {

std::optional<Dispute> find_dispute(std::vector<WorkerTime> worker_times) {
  std::ranges::sort(worker_times, {}, &WorkerTime::time);
  double widest = 5;
  std::size_t fast = 0;
  for (std::size_t i = 1; i < worker_times.size(); ++i) {
    const double gap = worker_times[i].fastest_sample / worker_times[i - 1].time;
    if (gap < widest) continue;
    widest = gap;
    fast = i;
  }
  if (fast == 0) return std::nullopt;
  const std::size_t slow = worker_times.size() - fast;
  const WorkerTime& slowest_fast = worker_times[fast - 1];
  const bool is_proven =
      slowest_fast.wall_clock_bound && 2 * *slowest_fast.wall_clock_bound < worker_times[fast].fastest_sample;
  const bool doubt_slow = fast > slow || (fast == slow && is_proven);
  Dispute dispute{.usual = worker_times[doubt_slow ? fast - 1 : fast].time};
  for (std::size_t i = 0; i < worker_times.size(); ++i) {
    const bool on_doubted_side = doubt_slow ? i >= fast : i < fast;
    if (on_doubted_side && (worker_times[i].is_connected || fast < slow)) dispute.suspects.push_back(worker_times[i]);
  }
  return dispute;
}

double drift_limit(Hardware hardware) { return hardware == Hardware::cpu ? 4 : 1.25; }

}  // namespace tunefarm
