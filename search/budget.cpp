#include "search/budget.h"

#include <algorithm>
#include <cmath>

namespace tunefarm {
namespace {

constexpr Millis unlimited{1e15};
// However costly the finals look, they leave the rest to the search, and then take fewer configs.
constexpr double most_for_finals = 0.5;
constexpr double usual_leaders = 3;

// The leaders are verified and timed much as the defaults were in the first pass, but on the same prepared problem.
Millis finals_cost(Millis first_pass, Millis config_costs) { return 1.5 * (first_pass + config_costs); }

Millis wall_left(const Ledger& ledger) {
  return ledger.deadline ? planned_share_of_deadline * *ledger.deadline - ledger.elapsed : unlimited;
}

Millis left(const Ledger& ledger, std::size_t devices) {
  return std::min(ledger.budget.value_or(unlimited) - ledger.spent,
                  wall_left(ledger) * static_cast<double>(std::max<std::size_t>(devices, 1)));
}

}  // namespace

std::size_t Ledger::affordable_configs(std::optional<Millis> cost, std::size_t devices) const {
  const Millis each = std::max(cost.value_or(first_pass.value_or(Millis{})), Millis{0.001});
  const Millis own = first_pass ? finals_cost(*first_pass, std::max(config_costs, each)) : Millis{};
  const Millis owed = finals_cost(all_first_passes, all_config_costs) + (awaits_finals ? Millis{} : own);
  const Millis whole = left({.budget = budget, .deadline = deadline}, devices);
  const Millis free = left(*this, devices) - out - std::min(owed, most_for_finals * whole);
  // A job and then the problem's finals run on one device, however many there are.
  const Millis in_turn = wall_left(*this) - std::min(own, most_for_finals * deadline.value_or(unlimited));
  return static_cast<std::size_t>(std::clamp(std::min(free, in_turn) / each, 0.0, cost ? 1e9 : 1.0));
}

Millis Ledger::finals_allowance(std::size_t devices) const {
  if (!awaits_finals) return {};
  const double share = finals_cost(first_pass.value_or(Millis{}), config_costs) /
                       std::max(finals_cost(all_first_passes, all_config_costs), Millis{0.001});
  return std::max(Millis{}, std::min(share * (left(*this, devices) - out), wall_left(*this)));
}

std::size_t Ledger::affordable_leaders(std::size_t devices) const {
  const Millis usual = std::max(finals_cost(first_pass.value_or(Millis{}), config_costs), Millis{0.001});
  return static_cast<std::size_t>(
      std::clamp(std::round(usual_leaders * (finals_allowance(devices) / usual)), 1.0, 1e9));
}

}  // namespace tunefarm
