#include "cli/options.h"

#include "common/log.h"

namespace tunefarm {

void InputOptions::declare(Subcommand& command) {
  command.argument("INPUT", input, "A campaign (.toml), a problem list or an application log; - for standard input")
      .option("--problem-batch", problem_batch, "Replace every problem's batch size, and so its key", 1)
      .option("--max-configs", max_configs, "Try at most this many configs in each search", 1)
      .option("--strategy", strategy, "model (the default), random or exhaustive")
      .option("--budget", budget, "Workers' time for the whole campaign, such as 2h, spent where it saves most")
      .option("--priority", priority, "Campaigns with a higher one are served first (default: 0)", INT64_MIN)
      .option("--target", targets, "Tune for this target, such as gfx942 or gfx90a:104; may be repeated")
      .option("--tag", selection.tags, "Only the problems with this tag; may be repeated")
      .option("--algorithm", selection.algorithms, "Only solvers of this algorithm, such as winograd; may be repeated")
      .option("--skip-algorithm", selection.skip_algorithms, "No solver of this algorithm; may be repeated")
      .flag("--dynamic-only", selection.dynamic_only, "Only solvers whose one binary serves every shape")
      .option("--max-workspace", max_workspace, "Skip solvers that need more, such as 0 or 256MiB")
      .flag("--find-only", find_only, "Rank each solver's stored or default config, with no search")
      .flag("--revalidate", revalidate, "Report which old records got slower or broke; exit 1 if any broke")
      .flag("--compile-only", compile_only, "Fill the store with code objects, and measure nothing");
}

Campaign InputOptions::load() const {
  for (const std::string& target : targets) parse_option("--target", target, check_target_pattern);
  Campaign campaign = load_campaign(input, problem_batch, selection);
  if (max_configs) campaign.settings.max_configs = max_configs;
  if (strategy) campaign.settings.strategy = parse_option("--strategy", *strategy, parse_enum<Strategy>);
  if (budget) campaign.settings.budget = parse_option("--budget", *budget, parse_duration);
  if (priority) campaign.settings.priority = *priority;
  if (!targets.empty()) campaign.targets = targets;
  if (max_workspace) campaign.settings.max_workspace = parse_option("--max-workspace", *max_workspace, parse_bytes);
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

void BackendOptions::declare(Subcommand& command) {
  command.option("--backend", backend, "hip, cuda, host or replay (default: the GPUs here, else host)")
      .option("--recording", recording, "The recorded space that the replay back end answers from");
}

worker::BackendChoice BackendOptions::choose(const std::vector<std::string>& targets) const {
  const Backend chosen = [&] {
    if (backend) return parse_option("--backend", *backend, parse_enum<Backend>);
    if (recording) return Backend::replay;
    for (const std::string& target : targets) {
      if (const std::optional<Backend> implied = backend_of(target)) return *implied;
    }
    return worker::best_backend();
  }();
  if ((chosen == Backend::replay) != recording.has_value()) {
    throw InputError{"--backend replay and --recording FILE go together"};
  }
  return {chosen, recording ? fs::absolute(*recording) : fs::path{}};
}

void check_trusted(const Solver& solver, bool allow_commands) {
  if (solver.command && !allow_commands) {
    throw InputError{"the solver {} runs a program of its own; if you trust it, add --allow-commands", solver.id};
  }
}

void FormatOptions::declare(Subcommand& command) {
  command.flag("--csv", csv, "Print CSV, with every column")
      .flag("--json", json, "Print JSON, with every column")
      .exclusive("--csv", "--json");
}

void FormatOptions::print(const Table& table) const {
  if (csv) {
    table.print_csv();
  } else if (json) {
    table.print_json();
  } else {
    table.print_text();
  }
}

}  // namespace tunefarm
