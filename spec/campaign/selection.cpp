#include "spec/campaign/selection.h"

#include <set>

#include "common/base/text.h"
#include "spec/campaign/campaign.h"
#include "spec/kinds/miopen/kind.h"

namespace tunefarm {
namespace {

bool has(const std::vector<std::string>& list, const std::string& item) { return std::ranges::count(list, item) > 0; }

void check_known(const std::vector<std::string>& asked, const std::set<std::string>& known, std::string_view what) {
  for (const std::string& name : asked) {
    if (known.contains(name)) continue;
    throw InputError{"no {} '{}'; {}", what, name, suggest(name, strings_of(known))};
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

void select_keys(const std::vector<std::string>& keys, std::vector<WeightedProblem>& problems) {
  if (keys.empty()) return;
  std::set<std::string> known;
  for (const WeightedProblem& each : problems) known.insert(each.problem.key);
  check_known(keys, known, "problem has the key");
  std::erase_if(problems, [&](const WeightedProblem& each) { return !has(keys, each.problem.key); });
}

void confine_to_miopen(std::vector<std::string>& targets) {
  if (targets.empty()) targets.emplace_back("*");
  for (std::string& pattern : targets) {
    const std::optional<Backend> backend = backend_of(pattern);
    if (backend && traits_of(*backend).is_library()) continue;
    if (backend && !pattern.starts_with("gfx")) throw InputError{"MIOpen's solvers cannot run on {}", pattern};
    pattern = fmt::format("miopen{}{}", backend ? ":" : "", pattern.substr(backend ? 0 : 1));
  }
}

// Returns the algorithms that the selection names and MIOpen has, in the selection's spelling.
std::set<std::string> select_from_miopen(const Selection& selection, Campaign& campaign) {
  std::set<std::string> known;
  if (!campaign.miopen) {
    if (!names_miopen(campaign.targets)) return known;
    throw InputError{"the campaign names solvers, and MIOpen runs only its own; name those in miopen_solvers"};
  }
  const auto respell = [&](std::vector<std::string> algorithms) {
    for (std::string& name : algorithms) {
      if (const auto algorithm = miopen_algorithm(name)) known.insert(std::exchange(name, *algorithm));
    }
    return algorithms;
  };
  for (const std::string& name : selection.miopen_solvers) {
    try {
      std::ignore = miopen_solver(name, miopen_algorithms[0]);
    } catch (const InputError&) {
      throw InputError{"'{}' cannot be one of MIOpen's solvers; name one at a time, such as ConvAsm1x1U", name};
    }
  }
  campaign.miopen = {selection.miopen_solvers, respell(selection.algorithms), respell(selection.skip_algorithms),
                     selection.dynamic_only};
  return known;
}

}  // namespace

void Selection::override_with(const Selection& overrides) {
  for (const auto list : {&Selection::miopen_solvers, &Selection::algorithms, &Selection::skip_algorithms,
                          &Selection::tags, &Selection::problems, &Selection::targets}) {
    if (!(overrides.*list).empty()) this->*list = overrides.*list;
  }
  dynamic_only = dynamic_only || overrides.dynamic_only;
  miopen_only = miopen_only || overrides.miopen_only;
}

void apply(const Selection& selection, Campaign& campaign) {
  select_problems(selection.tags, campaign.problems);
  select_keys(selection.problems, campaign.problems);
  if (!selection.targets.empty()) campaign.targets = selection.targets;
  if (selection.miopen_only || !selection.miopen_solvers.empty()) confine_to_miopen(campaign.targets);
  std::set<std::string> algorithms = select_from_miopen(selection, campaign);
  // Elsewhere, MIOpen's spelling of a built-in solver's algorithm would select nothing, in silence.
  if (!names_miopen(campaign.targets)) algorithms.clear();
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
  if (narrowed && campaign.solvers.empty() && !(campaign.miopen && names_miopen(campaign.targets))) {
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
