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
// the same arguments give the same configs, however they are divided between calls or restarts.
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

  // Under the `model` strategy, it has no order of its own, and proposes what it is offered. `lacking` says how many
  // more it needs to propose `count`, which is always 0 under the others.
  [[nodiscard]] std::size_t lacking(std::size_t count) const;
  void offer(const std::vector<std::string>& configs, bool are_last);
  // Under `model`: those issued, and those next in line.
  [[nodiscard]] std::vector<std::string> promised() const;

  [[nodiscard]] Strategy strategy() const { return strategy_; }
  [[nodiscard]] bool exhausted() const;
  [[nodiscard]] std::size_t issued() const { return issued_; }
  // An upper bound.
  [[nodiscard]] std::uint64_t remaining() const;

 private:
  void line_up(const std::vector<std::string>& configs);
  // Looks at one more point.
  std::optional<Space::Index> step();

  Space space_;
  Strategy strategy_;
  Permutation order_;
  std::uint64_t most_;
  std::deque<Space::Index> first_;
  std::size_t issued_ = 0;
  // Those that were issued from `first_`, or before a restart. The order itself never repeats a point, and a long
  // search should not pay to remember it.
  std::unordered_set<Space::Index> taken_;
  Space::Index position_ = 0;
  std::uint64_t misses_in_a_row_ = 0;
};

}  // namespace tunefarm
