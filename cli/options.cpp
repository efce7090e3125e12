#include "cli/options.h"

#include "client/input.h"
#include "common/base/log.h"
#include "common/base/text.h"

namespace tunefarm {
namespace {

void check_miopen_programs(const executor::MiopenPrograms& programs, Backend backend) {
  if (const auto given = miopen_arguments(programs); backend != Backend::miopen && !given.empty()) {
    throw InputError{"{} is for --backend miopen", given.front()};
  }
  parse_option("--miopen-prefix", programs.prefix, quoted_words);
  if (programs.driver.empty()) throw InputError{"--miopen-driver names no program"};
  if (programs.fin.empty() && !programs.fin_compiler.empty())
    throw InputError{"--miopen-fin-compiler needs --miopen-fin"};
  for (const std::string& program : {programs.driver, programs.fin, programs.fin_compiler}) {
    // `env` would take it for a variable.
    if (program.find('=') != std::string::npos) throw InputError{"'{}' has a '='; give a link to it instead", program};
  }
  for (const std::string& variable : programs.variables) {
    if (!is_identifier(split(variable, '=').front())) {
      throw InputError{"--miopen-env: write NAME or NAME=VALUE, not '{}'", variable};
    }
  }
}

}  // namespace

void InputOptions::declare(Subcommand& command) {
  command.argument("INPUT", input, "A campaign (.toml), a problem list or an application log; - for standard input")
      .option("--problem-batch", problem_batch, "Replace every problem's batch size, and so its key", 1)
      .option("--max-configs", max_configs, "Try at most this many configs in each search", 1)
      .option("--strategy", strategy, "model (the default), random or exhaustive")
      .option("--budget TIME", budget, "Workers' time for the whole campaign, such as 2h, spent where it saves most")
      .option("--priority", priority, "Campaigns with a higher one are served first (default: 0)", INT64_MIN)
      .option("--target TARGET", targets, "Tune for this target, such as gfx942, gfx90a:104 or miopen; may be repeated")
      .option("--tag TAG", selection.tags, "Only the problems with this tag; may be repeated")
      .option("--miopen-solver NAME", selection.miopen_solvers,
              "Tune just this one of MIOpen's solvers; may be repeated")
      .option("--algorithm NAME", selection.algorithms,
              "Only solvers of this algorithm, such as winograd; may be repeated")
      .option("--skip-algorithm NAME", selection.skip_algorithms, "No solver of this algorithm; may be repeated")
      .flag("--dynamic-only", selection.dynamic_only, "Only solvers whose one binary serves every shape")
      .option("--max-workspace SIZE", max_workspace, "Skip solvers that need more, such as 0 or 256MiB")
      .flag("--find-only", find_only, "Rank each solver's stored or default config, with no search")
      .flag("--revalidate", revalidate, "Report which old records got slower or broke; exit 1 if any broke")
      .flag("--compile-only", compile_only, "Fill the store with code objects, and measure nothing");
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
  if (budget) campaign.settings.budget = parse_option("--budget", *budget, parse_duration);
  if (priority) campaign.settings.priority = *priority;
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
  command.option("--backend", backend, "hip, cuda, host, miopen or replay (default: the GPUs here, else host)")
      .option("--recording FILE", recording, "The recorded space that the replay back end answers from")
      .option("--miopen-prefix COMMAND", miopen.prefix,
              "The command that MIOpen's programs run behind: 'apptainer exec --rocm IMAGE'")
      .option("--miopen-driver PATH", miopen.driver, "The driver: a path, or a name on PATH or in ROCm's bin folder")
      .option("--miopen-fin PATH", miopen.fin, "Search with this Fin; the driver still verifies and times")
      .option("--miopen-fin-compiler PATH", miopen.fin_compiler, "A Fin built for no GPU, to compile for the other")
      .option("--miopen-env VARIABLE", miopen.variables,
              "Also give MIOpen the variable NAME, or NAME=VALUE; may be repeated");
}

bool BackendOptions::asks_for_miopen() const {
  return backend ? backend == Backend::miopen : !miopen_arguments(miopen).empty();
}

std::vector<std::string> miopen_arguments(const executor::MiopenPrograms& programs) {
  using Programs = executor::MiopenPrograms;
  std::vector<std::string> arguments;
  for (const auto& [name, value] : {std::pair{"prefix", &Programs::prefix},
                                    {"driver", &Programs::driver},
                                    {"fin", &Programs::fin},
                                    {"fin-compiler", &Programs::fin_compiler}}) {
    if (programs.*value != Programs{}.*value)
      arguments.insert(arguments.end(), {fmt::format("--miopen-{}", name), programs.*value});
  }
  for (const std::string& variable : programs.variables) arguments.insert(arguments.end(), {"--miopen-env", variable});
  return arguments;
}

worker::BackendChoice BackendOptions::choose(const std::vector<std::string>& targets) const {
  const Backend chosen = [&] {
    if (backend) return *backend;
    if (recording) return Backend::replay;
    if (asks_for_miopen()) return Backend::miopen;
    for (const std::string& target : targets) {
      if (const std::optional<Backend> implied = backend_of(target)) return *implied;
    }
    return worker::best_backend();
  }();
  if ((chosen == Backend::replay) != recording.has_value()) {
    throw InputError{"--backend replay and --recording FILE go together"};
  }
  check_miopen_programs(miopen, chosen);
  return {chosen, recording ? fs::absolute(*recording) : fs::path{}, miopen};
}

void check_trusted(const Solver& solver, bool allow_commands) {
  if (solver.kind->needs_trust && !allow_commands) {
    throw InputError{"the solver {} runs a program of its own; if you trust it, add --allow-commands", solver.id};
  }
}

Clock::time_point deadline_of(const std::optional<std::string>& timeout) {
  return timeout ? after(parse_option("--timeout", *timeout, parse_duration)) : Clock::time_point::max();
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
