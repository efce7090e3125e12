#pragma once

#include <optional>

#include "common/base/time.h"

// How a campaign's budget or deadline is shared between trying configs and confirming the best of them.
namespace tunefarm {

// A campaign plans to end at this share of its deadline. At the deadline itself, it is cut off.
inline constexpr double planned_share_of_deadline = 0.9;

// How many of a search's best configs enter the finals when the budget is as planned.
inline constexpr int usual_leaders = 3;

// As one problem's searches see it. All but the deadline is in workers' time.
struct Ledger {
  std::optional<Millis> budget;
  Millis spent{};
  std::optional<Millis> surplus;  // Of the budget, when the searches last got back what the finals had left.
  std::optional<Millis> deadline;
  Millis elapsed{};
  Millis out{};  // Expected of the jobs that are handed out or queued.

  // The first finals of the problem, and the sum of what a config has cost in each of its searches.
  std::optional<Millis> first_pass;
  Millis config_costs{};
  // Its latest finals after those, which say better what the next will cost: the first pass also compiled.
  std::optional<Millis> last_pass;
  // Sums over the campaign's problems that have new configs to confirm: of the last pass, or else of the other two.
  Millis all_last_passes{};
  Millis all_first_passes{};
  Millis all_config_costs{};
  bool awaits_finals = false;  // Whether this problem is one of them.
  bool has_record = false;

  // How many more configs of this cost fit, beside the jobs that are out and the finals. With no cost, one is
  // granted if any time is free.
  [[nodiscard]] std::size_t affordable_configs(std::optional<Millis> cost, std::size_t devices) const;
  // The problem's share of what is left, for its last finals.
  [[nodiscard]] Millis finals_allowance(std::size_t devices) const;
  // How many of each search's best configs those finals can take; at least 1.
  [[nodiscard]] std::size_t affordable_leaders(std::size_t devices) const;
  // Whether so much is left after the last finals that the searches should go on, at the price of more finals.
  [[nodiscard]] bool has_surplus() const;
};

}  // namespace tunefarm
