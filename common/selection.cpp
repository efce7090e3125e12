#include "common/selection.h"

#include <set>

#include "common/campaign.h"
#include "common/text.h"

namespace tunefarm {
namespace {

bool has(const std::vector<std::string>& list, const std::string& item) { return std::ranges::count(list, item) > 0; }

void check_known(const std::vector<std::string>& asked, const std::set<std::string>& known, std::string_view what) {
  for (const std::string& name : asked) {
    if (known.contains(name)) continue;
    throw InputError{"no {} '{}'; {}", what, name, suggest(name, std::vector<std::string>{known.begin(), known.end()})};
  }
}

void select_problems(const std::vector<std::string>& tags, std::vector<WeightedProblem>& problems) {
  if (tags.empty()) return;
  std::set<std::string> known;
  for (const WeightedProblem& problem : problems) known.insert(problem.tags.begin(), problem.tags.end());
  check_known(tags, known, "problem has the tag");
  std::erase_if(problems, [&](const WeightedProblem& problem) {
    return std::ranges::find_first_of(problem.tags, tags) == problem.tags.end();
  });
}

}  // namespace

void Selection::override_with(const Selection& overrides) {
  for (const auto list : {&Selection::algorithms, &Selection::skip_algorithms, &Selection::tags}) {
    if (!(overrides.*list).empty()) this->*list = overrides.*list;
  }
  dynamic_only = dynamic_only || overrides.dynamic_only;
}

void apply(const Selection& selection, Campaign& campaign) {
  select_problems(selection.tags, campaign.problems);
  std::set<std::string> algorithms;
  for (const auto& solver : campaign.solvers) algorithms.insert(solver->algorithm);
  check_known(selection.algorithms, algorithms, "solver has the algorithm");
  check_known(selection.skip_algorithms, algorithms, "solver has the algorithm");
  std::erase_if(campaign.solvers, [&](const auto& solver) {
    return (!selection.algorithms.empty() && !has(selection.algorithms, solver->algorithm)) ||
           has(selection.skip_algorithms, solver->algorithm) || (selection.dynamic_only && !solver->dynamic);
  });

  std::set<std::string> primitives;
  for (const WeightedProblem& each : campaign.problems) primitives.insert(each.problem.primitive);
  std::erase_if(campaign.solvers, [&](const auto& solver) { return !primitives.contains(solver->primitive.name); });
  const bool narrowed = !selection.algorithms.empty() || !selection.skip_algorithms.empty() || selection.dynamic_only;
  if (narrowed && campaign.solvers.empty()) {
    throw InputError{"the choice of algorithms and of dynamic solvers leaves no solver for these problems"};
  }
}

std::int64_t parse_bytes(std::string_view text) {
  static const std::map<std::string, double> units{{"", 1},     {"b", 1},        {"kb", 1e3},     {"mb", 1e6},
                                                   {"gb", 1e9}, {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}};
  text = trim(text);
  const std::size_t unit_start = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto number = parse_number<double>(text.substr(0, unit_start));
  const auto unit = units.find(to_lower(trim(text.substr(unit_start))));
  if (!number || unit == units.end() || *number * unit->second > 0x1p62) {
    throw InputError{"'{}' is not a size; write bytes, or a number with KiB, MiB, GiB, kB, MB or GB", text};
  }
  return static_cast<std::int64_t>(*number * unit->second);
}

}  // namespace tunefarm
