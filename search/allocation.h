#pragma once

#include <optional>

#include "common/base/time.h"
#include "spec/problem/problem.h"

// How a campaign's time is divided among its searches.
namespace tunefarm {

struct SearchStats {
  std::int64_t tried = 0;
  Millis spent{};  // On those, wherever they were measured.
  std::optional<Millis> best;
  std::optional<double> expected_gain;  // From its model, if it has one.
};

// From 0 to 1: how far a gain of this search is likely to be a gain for its problem, which another solver may lead.
double chance_to_lead(const SearchStats& search, Millis problem_best);

// Of one more config.
Millis cost_of_config(const SearchStats& search, Millis problem_best);

// The application time that one more config is expected to save, divided by the time that trying it costs. The saving
// is weight * best time * expected gain, discounted for a solver that is behind the problem's best.
double search_value(const SearchStats& search, std::int64_t weight, Millis problem_best);

// Whether the search is too far behind its problem's best to catch up. The limit tightens as it tries more configs.
bool is_hopeless(const SearchStats& search, Millis problem_best);

// In (0, 1]: how good a prior one search is likely to be for another of the same solver.
double closeness(const Problem& one, const Problem& other, bool same_target, bool same_source);

// Limits on a model's configs that await results, since new proposals cannot learn from them. Past `soft`, other
// searches are served first. Past `hard`, a device waits.
struct InFlightLimits {
  std::size_t soft = 0;
  std::size_t hard = 0;
};
InFlightLimits in_flight_limits(std::size_t tried, std::size_t consumers);

}  // namespace tunefarm
