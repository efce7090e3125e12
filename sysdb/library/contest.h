#pragma once

#include <optional>
#include <vector>

#include "common/base/time.h"

namespace tunefarm::library {

// The decisions of online tuning: candidates take turns until one is left, or each has had its runs. It reads no clock.
class Contest {
 public:
  static constexpr std::size_t most_runs = 50;

  explicit Contest(std::size_t candidates) : entries_(candidates) {}

  // The newcomer takes the next position.
  void enter() { entries_.emplace_back(); }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] bool all_rejected() const { return running().empty(); }

  // Nothing while it goes on, or if all were rejected.
  [[nodiscard]] std::optional<std::size_t> winner() const;
  // Whose turn it is. Nothing once it is over.
  std::optional<std::size_t> next_turn();

  // `time` must be above 0. A candidate's first run only warms it up. Runs that are no longer wanted are ignored.
  void add(std::size_t candidate, Millis time);
  // Removes the candidate for good. Those that were dropped as too slow are judged again.
  void reject(std::size_t candidate);

  // Whether a winner has beaten anything, and is not only the last that was not rejected.
  [[nodiscard]] bool has_rivals() const;

  // 0 if it has none.
  [[nodiscard]] Millis time_of(std::size_t candidate) const;

 private:
  enum class Standing { running, dropped, rejected };
  struct Entry {
    Standing standing = Standing::running;
    std::size_t runs = 0;
    std::vector<Millis> samples;
  };

  [[nodiscard]] bool wants_run(std::size_t candidate) const;
  [[nodiscard]] std::vector<std::size_t> running() const;
  void drop_losers();

  std::vector<Entry> entries_;
  std::size_t turns_ = 0;
};

}  // namespace tunefarm::library
