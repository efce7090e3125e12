#include "search/budget.h"

#include <algorithm>
#include <cmath>

namespace tunefarm {
namespace {

constexpr Millis unlimited{1e15};
// However costly the finals look, they get at most this share of what the first passes left, and take fewer configs.
constexpr double most_for_finals = 0.5;
constexpr double negligible_share = 0.05;

// The first pass has the costs that come once in any finals. Each further leader adds about what it cost in the search.
Millis finals_cost(Millis first_pass, Millis config_costs) { return first_pass + (usual_leaders - 1) * config_costs; }

Millis own_finals(const Ledger& ledger, Millis config_costs) {
  return ledger.last_pass.value_or(finals_cost(ledger.first_pass.value_or(Millis{}), config_costs));
}

Millis all_finals(const Ledger& ledger) {
  return ledger.all_last_passes + finals_cost(ledger.all_first_passes, ledger.all_config_costs);
}

Millis wall_left(const Ledger& ledger) {
  return ledger.deadline ? planned_share_of_deadline * *ledger.deadline - ledger.elapsed : unlimited;
}

Millis left(const Ledger& ledger, std::size_t devices) {
  return std::min(ledger.budget.value_or(unlimited) - ledger.spent,
                  wall_left(ledger) * static_cast<double>(std::max<std::size_t>(devices, 1)));
}

}  // namespace

std::size_t Ledger::affordable_configs(std::optional<Millis> cost, std::size_t devices) const {
  const Millis each = std::max(cost.value_or(Millis{}), Millis{0.001});
  const Millis own = first_pass ? own_finals(*this, std::max(config_costs, each)) : Millis{};
  Millis owed = all_finals(*this) + (awaits_finals ? Millis{} : own);
  // Repeated finals can take fewer leaders and rounds, so they leave a little of a surplus to the search.
  if (surplus && budget) owed = std::min(owed, std::max(most_for_finals * *surplus, owed - negligible_share * *budget));
  const Millis own_first_pass = first_pass.value_or(Millis{});
  const Millis whole = left({.budget = budget, .deadline = deadline}, devices) - all_first_passes -
                       (awaits_finals ? Millis{} : own_first_pass);
  const Millis free = left(*this, devices) - out - std::min(owed, most_for_finals * std::max(whole, Millis{}));
  // A job and then the problem's finals run on one device, however many there are.
  const Millis in_turn =
      wall_left(*this) - std::min(own, most_for_finals * (deadline.value_or(unlimited) - own_first_pass));
  return static_cast<std::size_t>(std::clamp(std::min(free, in_turn) / each, 0.0, cost ? 1e9 : 1.0));
}

Millis Ledger::finals_allowance(std::size_t devices) const {
  if (!awaits_finals) return {};
  const double share = own_finals(*this, config_costs) / std::max(all_finals(*this), Millis{0.001});
  return std::max(Millis{}, std::min(share * (left(*this, devices) - out), wall_left(*this)));
}

std::size_t Ledger::affordable_leaders(std::size_t devices) const {
  const Millis usual = std::max(own_finals(*this, config_costs), Millis{0.001});
  return static_cast<std::size_t>(
      std::clamp(std::round(usual_leaders * (finals_allowance(devices) / usual)), 1.0, 1e9));
}

bool Ledger::has_surplus() const {
  return (!budget || *budget - spent > negligible_share * *budget) &&
         (!deadline || wall_left(*this) > negligible_share * *deadline);
}

}  // namespace tunefarm
