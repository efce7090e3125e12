#include "cli/options.h"

#include "common/log.h"

namespace tunefarm {

void InputOptions::declare(Subcommand& command) {
  command.argument("INPUT", input, "A campaign (.toml), a problem list or an application log; - for standard input")
      .option("--problem-batch", problem_batch, "Replace every problem's batch size, and so its key", 1)
      .option("--max-configs", max_configs, "Try at most this many configs in each search", 1)
      .option("--target", targets, "Tune for this target, such as gfx942 or gfx90a:104; may be repeated")
      .flag("--compile-only", compile_only, "Fill the store with code objects, and measure nothing");
}

Campaign InputOptions::load() const {
  for (const std::string& target : targets) parse_option("--target", target, check_target_pattern);
  Campaign campaign = load_campaign(input, problem_batch);
  if (max_configs) campaign.settings.max_configs = max_configs;
  if (!targets.empty()) campaign.targets = targets;
  campaign.settings.compile_only = compile_only;
  log::info("{}", campaign.summary);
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

void FormatOptions::declare(Subcommand& command) {
  command.flag("--csv", csv, "Print CSV, with every column").flag("--json", json, "Print JSON, with every column");
}

void FormatOptions::print(const Table& table) const {
  if (csv && json) throw InputError{"give only one of --csv and --json"};
  if (csv) {
    table.print_csv();
  } else if (json) {
    table.print_json();
  } else {
    table.print_text();
  }
}

}  // namespace tunefarm
