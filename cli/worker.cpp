#include "cli/commands.h"
#include "cli/options.h"
#include "common/base/log.h"
#include "common/base/process.h"
#include "worker/agent/agent.h"
#include "worker/agent/room.h"
#include "worker/agent/spool.h"

namespace tunefarm {
namespace {

struct WorkerArguments {
  client::BackendOptions backend;
  std::vector<std::string> connect;
  std::optional<std::string> key;
  std::optional<Millis> time_left;
  std::optional<Millis> idle_exit;
  std::optional<std::string> spool;
  std::optional<std::string> probe_file;
  std::optional<std::string> time_sheet;
  std::string name;
  std::vector<std::string> targets;
  std::optional<std::int64_t> compilers;
  std::string cache_size = "256MiB";
  bool compile_only = false;
  bool measure_only = false;
  bool allow_commands = false;
  bool insecure = false;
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

std::optional<WorkerKey> key_of(const WorkerArguments& options) {
  const auto is_remote = [](const std::string& endpoint) { return endpoint.starts_with("tcp://"); };
  if (options.key) return read_key_file(*options.key);
  if (options.insecure || std::ranges::none_of(options.connect, is_remote)) return std::nullopt;
  if (const std::string file = environment("TUNEFARM_KEY"); !file.empty()) return read_key_file(file);
  throw InputError{
      "a worker on TCP needs --key FILE (or TUNEFARM_KEY), from `tunefarm keys create`; or --insecure, if the "
      "coordinator has it too"};
}

int worker_command(const WorkerArguments& options) {
  constexpr std::int64_t most_compilers = 1024;
  if (options.compilers > most_compilers) throw InputError{"--compilers may be at most {}", most_compilers};
  worker::WorkerOptions chosen{
      .endpoints = options.connect,
      .key = key_of(options),
      .name = options.name,
      .duty = duty_of(options),
      .cache_bytes = static_cast<std::size_t>(parse_option("--cache-size", options.cache_size, parse_bytes))};
  for (const std::string& target : options.targets)
    chosen.targets.push_back(parse_option("--target", target, named_target));
  if (options.time_left) chosen.ends_at = after(*options.time_left);
  chosen.idle_exit = options.idle_exit;
  chosen.probe_file = options.probe_file;
  chosen.time_sheet = options.time_sheet;
  // First, or a GPU whose executor cannot start would be taken for no GPU.
  worker::require_room();
  chosen.backend = options.backend.choose(options.targets, !options.allow_commands);
  if (traits_of(chosen.backend.backend).is_library() && chosen.duty != worker::Duty::both)
    throw InputError{"MIOpen needs a GPU to compile, so --compile-only and --measure-only do not go with it"};
  chosen.allow_commands = options.allow_commands;
  if (options.compilers) chosen.compilers = static_cast<int>(*options.compilers);
  chosen.spool = options.spool ? fs::path{*options.spool} : worker::default_spool_folder();
  catch_stop_signals();
  log::as_service(options.name.empty() ? "worker" : "worker " + options.name);
  if (options.quiet) log::set_threshold(log::Level::warning);
  if (!options.backend.backend && traits_of(chosen.backend.backend).hardware == Hardware::cpu)
    log::warn("no GPU was found: tuning for the CPU");
  worker::run_worker(chosen);
  return exit_done;
}

}  // namespace

void add_worker(CommandLine& command_line) {
  const auto options = std::make_shared<WorkerArguments>();
  Subcommand& command = command_line.add("worker", "Compile and measure for a coordinator, on all of this node's GPUs");
  command.option("--connect ENDPOINT", options->connect, "The coordinator's endpoint, or a standby's")
      .option("--key FILE", options->key, "The file from `tunefarm keys create` (or set TUNEFARM_KEY)")
      .flag("--insecure", options->insecure, "Use no key, with a coordinator that has --insecure")
      .exclusive("--key", "--insecure");
  declare(command, options->backend);
  command.option("--name NAME", options->name, "Its name in reports (default: the host's)")
      .flag("--compile-only", options->compile_only, "Only compile; no GPU is needed")
      .option("--target TARGET", options->targets, "With --compile-only, a GPU to compile for")
      .flag("--measure-only", options->measure_only, "Take only configs that compile-only workers have built")
      .option("--compilers", options->compilers,
              "Compile processes that run ahead of the devices (default: spare cores)")
      .option("--cache-size SIZE", options->cache_size, "Memory for code objects")
      .flag("--allow-commands", options->allow_commands, "Also take solvers that are programs or have Python")
      .option("--time-left TIME", options->time_left, parse_duration,
              "Take no job that needs longer, and leave just before, such as 4h")
      .option("--idle-exit TIME", options->idle_exit, parse_duration, "Leave after this long with no job, such as 10m")
      .option("--spool DIR", options->spool, "Keep unacknowledged results here (default: $TMPDIR/tunefarm-spool-UID)")
      .option("--probe-file FILE", options->probe_file, "Touch this file every second while healthy")
      .option("--time-sheet FILE", options->time_sheet,
              "At the end, append its milliseconds of compiling, running, checking and waiting")
      .flag("--quiet", options->quiet, "Log only warnings")
      .example("tunefarm worker --connect tcp://head:5555 --key rack7.key")
      .example("tunefarm worker --connect tcp://head:5555 --key rack7.key --compile-only --target gfx90a")
      .run([options] { return worker_command(*options); });
}

}  // namespace tunefarm
