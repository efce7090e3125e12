#include "search/suspicion.h"

#include <algorithm>

namespace tunefarm {

std::optional<Dispute> find_dispute(std::vector<Testimony> testimonies) {
  std::ranges::sort(testimonies, {}, &Testimony::time);
  double widest = 5;
  std::size_t fast = 0;
  for (std::size_t i = 1; i < testimonies.size(); ++i) {
    const double gap = testimonies[i].fastest_sample / testimonies[i - 1].time;
    if (gap < widest) continue;
    widest = gap;
    fast = i;
  }
  if (fast == 0) return std::nullopt;
  const std::size_t slow = testimonies.size() - fast;
  const Testimony& slowest_fast = testimonies[fast - 1];
  const bool is_proven = slowest_fast.ceiling && 2 * *slowest_fast.ceiling < testimonies[fast].fastest_sample;
  const bool doubt_slow = fast > slow || (fast == slow && is_proven);
  Dispute dispute{.usual = testimonies[doubt_slow ? fast - 1 : fast].time};
  for (std::size_t i = 0; i < testimonies.size(); ++i) {
    const bool on_doubted_side = doubt_slow ? i >= fast : i < fast;
    if (on_doubted_side && (testimonies[i].present || fast < slow)) dispute.doubted.push_back(testimonies[i]);
  }
  return dispute;
}

double drift_limit(Backend backend) { return traits_of(backend).hardware == Hardware::cpu ? 4 : 1.25; }

}  // namespace tunefarm
