#include "client/input.h"

#include "client/capture_folder.h"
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

ProblemList list_problems(const CampaignFile& file, std::optional<std::int64_t> batch,
                          const std::function<void(std::string_view)>& see_other_text = {}) {
  ProblemList list = problem_list_for(file.campaign.solvers, batch);
  for (const auto& [text, origin] : file.lines) list.add_line(text, origin);
  for (const auto& [path, tags] : file.lists) list.add_file(path, tags, see_other_text);
  return list;
}

void take_problems(CampaignFile& file, ProblemList list) {
  file.campaign.summary = list.summary();
  try {
    file.campaign.problems = list.take_outlines();
  } catch (const InputError& error) {
    throw InputError{"{}{}{}", file.origin, file.origin.empty() ? "" : ": ", error.what()};
  }
}

Problem with_fields(const Problem& problem) {
  return problem.fields.empty() ? Problem::from_key(problem.key) : problem;
}

// Tries either the built-in solvers or the others.
void try_solvers(const Campaign& campaign, bool builtin) {
  auto solvers = campaign.solvers;
  std::erase_if(solvers,
                [&](const auto& solver) { return (std::ranges::count(builtin_solvers(), solver) > 0) != builtin; });
  if (solvers.empty()) return;
  for (const WeightedProblem& each : campaign.problems) {
    const Problem problem = with_fields(each.problem);
    for (const auto& solver : solvers) {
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

Campaign completed(Campaign outline) {
  for (WeightedProblem& each : outline.problems) each.problem = with_fields(each.problem);
  try_solvers(outline, /*builtin=*/true);
  return outline;
}

Campaign select(CampaignFile file, const fs::path& input, const Selection& overrides) {
  file.selection.override_with(overrides);
  try {
    apply(file.selection, file.campaign);
  } catch (const InputError& error) {
    throw InputError{"{}: {}", input.string(), error.what()};
  }
  try_solvers(file.campaign, /*builtin=*/false);
  const auto& solvers = file.campaign.solvers;
  const auto is_opencl = [](const auto& solver) { return solver->program.is_opencl; };
  if (file.campaign.targets.empty() && !solvers.empty() && std::ranges::all_of(solvers, is_opencl))
    file.campaign.targets.emplace_back(name_of(Backend::opencl));
  return std::move(file.campaign);
}

void refuse_model_options(const InputOptions& options) {
  if (options.model == ModelOptions{}) return;
  throw InputError{
      "{} is neither a model's config.json nor a log with \"Using default MoE config\", which options "
      "such as --tp-size are for",
      options.input};
}

CampaignFile read_input(const InputOptions& options) {
  const fs::path input = options.input;
  if (is_capture_folder(input)) {
    refuse_model_options(options);
    return {.campaign = plan_capture(input, options.capture)};
  }
  if (options.capture != CaptureOptions{})
    throw InputError{"--widen, --reference and --tolerance are for a folder from `tunefarm exec --capture`"};
  if (const auto config = find_model_config(input)) return {.campaign = plan_model(*config, options.model)};
  if (std::error_code absent; fs::is_directory(input, absent))
    throw InputError{"{} is a folder with neither a capture of `tunefarm exec` nor a model's config.json",
                     options.input};
  const bool is_campaign = to_lower(input.extension().string()) == ".toml";
  if (is_campaign || is_t1_file(input)) refuse_model_options(options);
  if (is_t1_file(input)) return {.campaign = load_t1_campaign(input)};

  CampaignFile file = is_campaign ? read_campaign_file(input) : campaign_for_list(input);
  std::set<std::string> of_server;
  ProblemList list = list_problems(file, options.problem_batch, [&](std::string_view line) {
    constexpr std::size_t most_lines = 1 << 16;
    if (!is_campaign && of_server.size() < most_lines && asks_for_config_file(line)) of_server.emplace(line);
  });
  if (!of_server.empty() && (list.empty() || options.model != ModelOptions{}))
    return {.campaign = plan_server_log(input, of_server, options.model)};
  refuse_model_options(options);
  take_problems(file, std::move(list));
  return file;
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

Campaign campaign_for(const std::shared_ptr<const Solver>& solver, std::string_view text, const std::string& origin) {
  CampaignFile file = read_campaign_text(text, origin, {solver});
  take_problems(file, list_problems(file, std::nullopt));
  return completed(select(std::move(file), origin, {}));
}

Campaign InputOptions::load(bool for_miopen) const { return completed(outline(for_miopen)); }

Campaign InputOptions::outline(bool for_miopen) const {
  for (const std::string& target : targets) parse_option("--target", target, check_target_pattern);
  Selection overrides = selection;
  overrides.targets = targets;
  overrides.miopen_only = for_miopen;
  Campaign campaign = select(read_input(*this), input, overrides);
  if (compile_only && names_miopen(campaign.targets)) {
    throw InputError{"--compile-only cannot serve MIOpen's solvers: MIOpen needs a GPU to compile them"};
  }
  if (max_configs) campaign.settings.max_configs = max_configs;
  if (max_time) campaign.settings.max_time = max_time;
  if (strategy) campaign.settings.strategy = *strategy;
  if (budget) campaign.settings.budget = budget;
  if (deadline) campaign.settings.deadline = deadline;
  if (no_stop_early) campaign.settings.stop_early = false;
  if (run_timeout) campaign.settings.run_timeout = run_timeout;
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
    return each.problem.primitive == "conv" || each.problem.key.find(" batch=") != std::string::npos;
  };
  if (problem_batch && std::ranges::none_of(campaign.problems, has_batch)) {
    log::warn("--problem-batch changes nothing: no problem has a field called batch");
  }
  return campaign;
}

}  // namespace tunefarm::client
