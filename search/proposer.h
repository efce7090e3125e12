#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "common/base/random.h"
#include "spec/campaign/campaign.h"
#include "spec/space/space.h"

namespace tunefarm {

// Chooses the configs of one search: the plan's first ones, then the strategy's order. No config is proposed twice, and
// the same arguments give the same configs, however they are divided between calls or restarts, unless it
// improvises.
class Proposer {
 public:
  struct Plan {
    Strategy strategy = Strategy::random;
    std::uint64_t seed = 0;
    std::vector<std::string> first;  // Such as the default and the current record. Those not in the space are skipped.
    std::optional<std::int64_t> most;  // Configs in all.
  };

  // `issued` are the perf configs that were proposed before a restart.
  Proposer(Space space, const Plan& plan, const std::vector<std::string>& issued);

  // Up to `count` perf configs. The effort of one call is bounded, so there may be none though the search goes on.
  std::vector<std::string> propose(std::size_t count);

  // Under the `model` strategy it proposes only what it was offered. This says how many more configs it needs in order
  // to propose `count`. It is 0 under the other strategies.
  [[nodiscard]] std::size_t shortage(std::size_t count) const;
  void offer(const std::vector<std::string>& configs, bool are_last);
  // Stands in for a model that is late: it offers itself up to `count` new configs, each of which differs in a few
  // parameters from one of `leaders`. With no leaders, they are random.
  void improvise(const std::vector<std::string>& leaders, std::size_t count);
  // Only for the `model` strategy.
  [[nodiscard]] std::vector<std::string> issued_and_queued() const;

  [[nodiscard]] Strategy strategy() const { return strategy_; }
  [[nodiscard]] bool exhausted() const;
  [[nodiscard]] std::size_t issued() const { return issued_; }
  // An upper bound.
  [[nodiscard]] std::uint64_t remaining() const;

 private:
  void enqueue(const std::vector<std::string>& configs);
  void enqueue(Space::Index index);
  // Looks at one more point.
  std::optional<Space::Index> step();

  Space space_;
  Strategy strategy_;
  Permutation order_;
  Random random_;
  std::uint64_t most_;
  std::deque<Space::Index> queue_;
  std::size_t issued_ = 0;
  // Points issued from the queue, or before a restart. The strategy's order never repeats a point, so its points need
  // not be remembered.
  std::unordered_set<Space::Index> taken_;
  Space::Index position_ = 0;
  std::uint64_t misses_in_a_row_ = 0;
};

}  // namespace tunefarm
