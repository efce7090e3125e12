#include "search/allocation.h"

#include <algorithm>
#include <cmath>

namespace tunefarm {

double chance_to_lead(const SearchStats& search, Millis problem_best) {
  // A default says little about what its solver can do, so being behind is penalised more as the search goes on.
  const auto tried = static_cast<double>(search.tried);
  const double lead = search.best ? std::min(1.0, problem_best / *search.best) : 8 / (8 + tried);
  return std::pow(lead, std::log2(2 + tried / 4));
}

Millis cost_of_config(const SearchStats& search, Millis problem_best) {
  // Until it is known, a config is taken to cost a compile and ten runs.
  const Millis guess = Millis{300} + 10 * search.best.value_or(problem_best);
  return (search.spent + guess) / static_cast<double>(search.tried + 1);
}

double search_value(const SearchStats& search, std::int64_t weight, Millis problem_best) {
  // The chance that the next config is the best so far falls as 1/n. That is averaged with the model's figure, which
  // tends to be overconfident.
  const double by_chance = 0.3 / (3 + static_cast<double>(search.tried));
  const double gain = (by_chance + search.expected_gain.value_or(by_chance)) / 2;
  return static_cast<double>(weight) * gain * chance_to_lead(search, problem_best) *
         (problem_best / cost_of_config(search, problem_best));
}

bool is_hopeless(const SearchStats& search, Millis problem_best) {
  if (!search.best) return false;
  const double behind = *search.best / problem_best;
  return (search.tried >= 24 && behind > 8) || (search.tried >= 48 && behind > 3) ||
         (search.tried >= 96 && behind > 1.5);
}

double closeness(const Problem& one, const Problem& other, bool same_target, bool same_source) {
  // Distance is in doublings of one field. Another data type, layout or direction often means other code.
  constexpr double other_kind = 6;
  double distance = (same_target ? 0 : 3) + (same_source ? 0 : 1);
  for (const auto& [name, value] : one.fields) {
    const auto found = other.fields.find(name);
    if (found != other.fields.end() && found->second == value) continue;
    if (found == other.fields.end() || value.is_string() || found->second.is_string()) {
      distance += other_kind;
    } else {
      distance += std::abs(std::asinh(value.real()) - std::asinh(found->second.real())) / std::log(2.0);
    }
  }
  return 1 / (1 + distance / 8);
}

InFlightLimits in_flight_limits(std::size_t tried, std::size_t consumers) {
  return {std::max<std::size_t>(8, tried / 2), std::max<std::size_t>({32, 4 * consumers, tried})};
}

}  // namespace tunefarm
