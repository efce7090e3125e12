#include "cli/commands.h"
#include "cli/options.h"
#include "common/log.h"
#include "common/process.h"
#include "worker/agent/agent.h"

namespace tunefarm {
namespace {

struct WorkerArguments {
  BackendOptions backend;
  std::string connect;
  std::string name;
  std::vector<std::string> targets;
  std::optional<std::int64_t> compilers;
  std::optional<std::int64_t> cache_mib = 256;
  bool compile_only = false;
  bool measure_only = false;
  bool allow_commands = false;
  bool quiet = false;
};

worker::Duty duty_of(const WorkerArguments& options) {
  if (options.compile_only && options.measure_only)
    throw InputError{"give only one of --compile-only and --measure-only"};
  if (options.compile_only) return worker::Duty::compile_only;
  if (!options.targets.empty())
    throw InputError{"--target is for --compile-only; other workers serve their own devices"};
  return options.measure_only ? worker::Duty::measure_only : worker::Duty::both;
}

int worker_command(const WorkerArguments& options) {
  constexpr std::int64_t most_compilers = 1024;
  constexpr std::int64_t most_cache_mib = 1 << 20;
  if (options.compilers > most_compilers) throw InputError{"--compilers may be at most {}", most_compilers};
  if (options.cache_mib > most_cache_mib) throw InputError{"--cache-mib may be at most {}", most_cache_mib};
  worker::WorkerOptions chosen{.endpoint = options.connect,
                               .name = options.name,
                               .duty = duty_of(options),
                               .cache_bytes = static_cast<std::size_t>(*options.cache_mib) << 20};
  for (const std::string& target : options.targets)
    chosen.targets.push_back(parse_option("--target", target, named_target));
  chosen.backend = options.backend.choose(options.targets);
  if (chosen.backend.backend == Backend::miopen && (chosen.duty != worker::Duty::both || options.compilers)) {
    throw InputError{
        "MIOpen compiles as it searches, so --compile-only, --measure-only and --compilers do not go with it"};
  }
  chosen.allow_commands = options.allow_commands;
  if (options.compilers) chosen.compilers = static_cast<int>(*options.compilers);
  catch_stop_signals();
  log::as_service(options.name.empty() ? "worker" : "worker " + options.name);
  if (options.quiet) log::set_threshold(log::Level::warning);
  if (!options.backend.backend && chosen.backend.backend == Backend::host)
    log::warn("no GPU was found: tuning for the CPU");
  worker::run_worker(chosen);
  return exit_done;
}

}  // namespace

void add_worker(CommandLine& command_line) {
  const auto options = std::make_shared<WorkerArguments>();
  Subcommand& command = command_line.add("worker", "Compile and measure for a coordinator, on all of this node's GPUs");
  command.required_option("--connect", options->connect, "The coordinator's endpoint");
  options->backend.declare(command);
  command.option("--name", options->name, "Its name in reports (default: the host's)")
      .flag("--compile-only", options->compile_only, "Only compile; no GPU is needed")
      .option("--target", options->targets, "With --compile-only, a GPU to compile for; may be repeated")
      .flag("--measure-only", options->measure_only, "Take only configs that compile-only workers have built")
      .option("--compilers", options->compilers,
              "Compile processes that run ahead of the devices (default: spare cores)")
      .option("--cache-mib", options->cache_mib, "Memory for code objects, in MiB", 1)
      .flag("--allow-commands", options->allow_commands, "Also take solvers that are programs")
      .flag("--quiet", options->quiet, "Log only warnings")
      .example("tunefarm worker --connect tcp://head:5555")
      .example("tunefarm worker --connect tcp://head:5555 --compile-only --target gfx90a")
      .run([options] { return worker_command(*options); });
}

}  // namespace tunefarm
