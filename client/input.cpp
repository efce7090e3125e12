#include "client/input.h"

#include "common/base/text.h"
#include "spec/solver/instance.h"
#include "spec/solver/manifest.h"
#include "spec/solver/sizes.h"
#include "spec/t1/t1.h"

namespace tunefarm {
namespace {

CampaignFile campaign_for_list(const fs::path& path) {
  return {
      .campaign = {.name = path == "-" ? "stdin" : path.stem(), .solvers = builtin_solvers(), .miopen = MiopenChoice{}},
      .lists = {{.path = path}}};
}

void read_problems(CampaignFile& file, std::optional<std::int64_t> batch) {
  ProblemList list = problem_list_for(file.campaign.solvers, batch);
  for (const auto& [text, origin] : file.lines) list.add_line(text, origin);
  for (const auto& [path, tags] : file.lists) list.add_file(path, tags);
  try {
    file.campaign.problems = list.problems();
  } catch (const InputError& error) {
    throw InputError{"{}{}{}", file.origin, file.origin.empty() ? "" : ": ", error.what()};
  }
  file.campaign.summary = list.summary();
}

void try_solvers(const Campaign& campaign) {
  for (const WeightedProblem& each : campaign.problems) {
    const Problem& problem = each.problem;
    for (const auto& solver : campaign.solvers) {
      if (solver->primitive.name != problem.primitive) continue;
      try {
        const Instance instance{solver, problem, Target{}};
        if (!instance.obstacle()) static_cast<void>(instance.tensors());
      } catch (const InputError& error) {
        throw InputError{"{} (solver {}, problem {})", error.what(), solver->id, problem.key};
      }
    }
  }
}

}  // namespace

ProblemList problem_list_for(const std::vector<std::shared_ptr<const Solver>>& solvers,
                             std::optional<std::int64_t> batch) {
  FieldsByPrimitive fields;
  std::map<std::string, std::shared_ptr<const Solver>> owners;
  for (const auto& solver : solvers) {
    fields.emplace(solver->primitive.name, solver->primitive.fields);
    owners.emplace(solver->primitive.name, solver);
  }
  return {std::move(fields), batch, [owners](const std::string& primitive, Scope given) {
            return make_problem(owners.at(primitive)->primitive, std::move(given));
          }};
}

Campaign load_campaign(const fs::path& input, std::optional<std::int64_t> problem_batch, const Selection& overrides) {
  CampaignFile file;
  if (is_t1_file(input)) {
    file.campaign = load_t1_campaign(input);
  } else {
    file = to_lower(input.extension().string()) == ".toml" ? read_campaign_file(input) : campaign_for_list(input);
    read_problems(file, problem_batch);
  }
  file.selection.override_with(overrides);
  try {
    apply(file.selection, file.campaign);
  } catch (const InputError& error) {
    throw InputError{"{}: {}", input.string(), error.what()};
  }
  try_solvers(file.campaign);
  return std::move(file.campaign);
}

}  // namespace tunefarm
