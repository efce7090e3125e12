#pragma once

#include <optional>

#include "common/base/time.h"
#include "spec/problem/problem.h"

// Where a campaign's time is best spent.
namespace tunefarm {

// Where one search stands.
struct Prospect {
  std::int64_t tried = 0;
  Millis spent{};
  std::optional<Millis> best;
  std::optional<double> expected_gain;  // Its model's, if it has one.
};

// The application's time that one more config is expected to save, for each unit of the time that it costs: calls times
// the problem's best time times the expected gain. A solver that is behind must first catch up, so it is worth less.
double value_of(const Prospect& search, std::int64_t weight, Millis problem_best);

// Whether the search is too far behind its problem's best to catch up. The more it has tried, the less that takes.
bool is_hopeless(const Prospect& search, Millis problem_best);

// In (0, 1]: how much a search is likely to say about another of the same solver, before either has been compared.
double closeness(const Problem& one, const Problem& other, bool same_target, bool same_source);

// How many configs a model may have out. Past `polite`, other searches go first, since what is proposed now cannot
// learn from them. Past `most`, a device had better wait.
struct Patience {
  std::size_t polite = 0;
  std::size_t most = 0;
};
Patience patience(std::size_t tried, std::size_t consumers);

}  // namespace tunefarm
