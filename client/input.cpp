#include "client/input.h"

#include "common/base/log.h"
#include "common/base/text.h"
#include "spec/solver/instance.h"
#include "spec/solver/manifest.h"
#include "spec/solver/sizes.h"
#include "spec/t1/t1.h"

namespace tunefarm::client {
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

Campaign select(CampaignFile file, const fs::path& input, const Selection& overrides) {
  file.selection.override_with(overrides);
  try {
    apply(file.selection, file.campaign);
  } catch (const InputError& error) {
    throw InputError{"{}: {}", input.string(), error.what()};
  }
  try_solvers(file.campaign);
  return std::move(file.campaign);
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
  if (is_t1_file(input)) return select({.campaign = load_t1_campaign(input)}, input, overrides);
  CampaignFile file =
      to_lower(input.extension().string()) == ".toml" ? read_campaign_file(input) : campaign_for_list(input);
  read_problems(file, problem_batch);
  return select(std::move(file), input, overrides);
}

Campaign campaign_for(const std::shared_ptr<const Solver>& solver, std::string_view text, const std::string& origin) {
  CampaignFile file = read_campaign_text(text, origin, solver);
  read_problems(file, std::nullopt);
  return select(std::move(file), origin, {});
}

Campaign InputOptions::load(bool for_miopen) const {
  for (const std::string& target : targets) parse_option("--target", target, check_target_pattern);
  Selection overrides = selection;
  overrides.targets = targets;
  overrides.miopen_only = for_miopen;
  Campaign campaign = load_campaign(input, problem_batch, overrides);
  if (compile_only && names_miopen(campaign.targets)) {
    throw InputError{"--compile-only cannot serve MIOpen's solvers: MIOpen compiles them as it searches, on the GPU"};
  }
  if (max_configs) campaign.settings.max_configs = max_configs;
  if (strategy) campaign.settings.strategy = *strategy;
  if (budget) campaign.settings.budget = budget;
  if (priority) campaign.settings.priority = *priority;
  if (max_workspace) campaign.settings.max_workspace = max_workspace;
  campaign.settings.find_only = campaign.settings.find_only || find_only;
  campaign.settings.compile_only = compile_only;
  if (compile_only && campaign.settings.find_only)
    throw InputError{"a campaign cannot be both find-only and compile-only"};
  campaign.settings.revalidate = campaign.settings.revalidate || revalidate;
  if (compile_only && campaign.settings.revalidate) throw InputError{"a compile-only campaign cannot revalidate"};
  log::info("{}", campaign.summary);
  const auto has_batch = [](const WeightedProblem& each) {
    return each.problem.primitive == "conv" || each.problem.fields.contains("batch");
  };
  if (problem_batch && std::ranges::none_of(campaign.problems, has_batch)) {
    log::warn("--problem-batch changes nothing: no problem has a field called batch");
  }
  return campaign;
}

}  // namespace tunefarm::client
