#include "cli/commands.h"
#include "cli/launch/node_workers.h"
#include "common/base/log.h"
#include "common/protocol/endpoint.h"
#include "common/protocol/keys.h"
#include "coordinator/store/private_server/private_server.h"

namespace tunefarm {
namespace {

using Given = std::vector<Subcommand::Given>;

constexpr auto only_for_workers = names("--connect", "--key", "--insecure", "--jobs");
constexpr auto for_both = names("--backend", "--recording", "--miopen-prefix", "--miopen-driver", "--miopen-fin",
                                "--miopen-fin-compiler", "--miopen-env", "--compilers", "--allow-commands",
                                "--compile-only", "--target", "--idle-exit", "--margin", "--print", "--inside");

void check_mode(const LaunchOptions& options, const Given& given) {
  const bool whole = !options.input.input.empty();
  if (whole != options.connect.empty()) {
    throw InputError{"give either a campaign, to run all of it in one job, or --connect, to start workers"};
  }
  for (const auto& [name, values] : given) {
    const bool is_for_workers = std::ranges::count(only_for_workers, name) > 0;
    if (whole && is_for_workers) throw InputError{"{} is for workers that --connect, not for a campaign", name};
    if (!whole && !is_for_workers && std::ranges::count(for_both, name) == 0) {
      throw InputError{"{} is for a campaign; with --connect, give it to `tunefarm submit` or `export`", name};
    }
  }
  if (whole && !options.out) throw InputError{"a campaign needs --out, a folder that every node can reach"};
  if (!options.sbatch.empty() && !options.sbatch.front().starts_with('-')) {
    throw InputError{"after -- come sbatch's options, and '{}' is not one", options.sbatch.front()};
  }
  parse_option("--idle-exit", options.idle_exit, parse_duration);
  parse_option("--margin", options.margin, parse_duration);
}

bool has_sbatch_option(const LaunchOptions& options, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(options.sbatch, [&](const std::string& word) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return word.starts_with(start); });
  });
}

// Returns its target patterns.
std::vector<std::string> check_campaign(const LaunchOptions& options) {
  const std::string& input = options.input.input;
  if (input == "-" || input.starts_with("/dev/std") || (fs::exists(input) && fs::is_other(input))) {
    throw InputError{"the job reads '{}' when it starts, so it must be a file; save it first", input};
  }
  if (has_sbatch_option(options, {"--array", "-a"})) throw InputError{"a campaign runs in one job, not in an array"};
  const Campaign campaign = options.load();
  std::ignore = options.how.prepare(options.out.value_or(""));
  client::prepare_out_folder(options.state_folder(), "--state");
  std::ignore = find_postgres();
  return campaign.targets;
}

void check_workers(const LaunchOptions& options) {
  if (!options.input.targets.empty() && !options.input.compile_only) {
    throw InputError{"--target is for --compile-only; other workers serve their own devices"};
  }
  for (const std::string& endpoint : options.connect) {
    if (!tcp_port_of(endpoint)) throw InputError{"--connect: write tcp://HOST:PORT, not '{}'", endpoint};
    check_can_connect(endpoint);
  }
  if (options.insecure) return;
  const std::string key = options.key.value_or(environment("TUNEFARM_KEY"));
  if (key.empty()) throw InputError{"give --key FILE, from `tunefarm keys create`, or --insecure"};
  read_key_file(key);
  if (!fs::is_regular_file(key)) throw InputError{"the jobs read '{}' when they start, so it must be a file", key};
}

// What can be known without the nodes.
void check_backend(const LaunchOptions& options, const std::vector<std::string>& targets) {
  const worker::BackendChoice choice = options.backend.choose(targets);
  if (traits_of(choice.backend).hardware == Hardware::recording) worker::describe(choice);
  for (const std::string& target : targets) {
    if (options.input.compile_only && traits_of(choice.backend).compiles_by_name())
      parse_option("--target", target, named_target);
  }
}

slurm::Batch batch_for(const LaunchOptions& options, const Given& given, const std::vector<std::string>& targets) {
  slurm::Batch batch{.defaults = {"--job-name=tunefarm", "--requeue", "--open-mode=append"},
                     .chosen = options.sbatch,
                     .folder = fs::current_path(),
                     .command = {program_folder() / "tunefarm", "launch", "slurm"}};
  if (!options.connect.empty()) batch.defaults.push_back(fmt::format("--array=1-{}", options.jobs.value_or(1)));
  // Slurm refuses some pairs of these, where it might let the later one win.
  if (!has_sbatch_option(options, {"--cpus-per-", "-c", "--exclusive"}))
    batch.defaults.emplace_back("--cpus-per-task=4");
  if (options.needs_gpu(targets) && !has_sbatch_option(options, {"--gres=", "--gpus", "-G"}) &&
      std::ranges::count(options.sbatch, "--gres") == 0) {
    batch.defaults.emplace_back("--gres=gpu:1");
  }
  if (!options.input.input.empty()) batch.command.push_back(options.input.input);
  batch.command.emplace_back("--inside");
  for (const auto& [name, values] : given) {
    if (!name.starts_with("--") || name == "--print" || name == "--jobs") continue;
    if (values.empty()) batch.command.push_back(name);
    for (const std::string& value : values) batch.command.push_back(fmt::format("{}={}", name, value));
  }
  const bool key_is_implied = !options.connect.empty() && !options.key && !options.insecure;
  if (key_is_implied) batch.command.push_back("--key=" + environment("TUNEFARM_KEY"));
  return batch;
}

int launch_command(const LaunchOptions& options, const Given& given) {
  check_mode(options, given);
  const bool whole = options.connect.empty();
  if (options.inside) {
    catch_stop_signals();
    log::as_service("launch");
    return whole ? run_campaign_in_job(options) : work_for_coordinator(options);
  }
  if (!whole) check_workers(options);
  const std::vector<std::string> targets = whole ? check_campaign(options) : options.input.targets;
  check_backend(options, targets);
  const slurm::Batch batch = batch_for(options, given, targets);
  if (options.print) {
    fmt::print("{}", slurm::script_of(batch));
  } else if (const std::string id = slurm::submit(batch); !id.empty()) {
    fmt::print("{}\n", id);
  }
  return exit_done;
}

}  // namespace

void add_launch(CommandLine& command_line) {
  command_line.add("launch", "Start workers, or a whole campaign, through a cluster's scheduler");
  const auto options = std::make_shared<LaunchOptions>();
  Subcommand& command = command_line.add(
      "launch slurm", "Submit a campaign as one job, or workers as an array; sbatch's options follow --");
  declare(command, options->input);
  command.optional("INPUT")
      .option("--out DIR", options->out, "Export into this folder, which every node must reach")
      .option("--state DIR", options->state, "The private server's folder (default: state, in that of --out)");
  declare(command, options->how);
  command.option("--connect ENDPOINT", options->connect, "Start only workers, for this coordinator")
      .option("--key FILE", options->key, "The workers' key file (or set TUNEFARM_KEY)")
      .flag("--insecure", options->insecure, "For a coordinator that takes no keys")
      .exclusive("--key", "--insecure")
      .option("--jobs", options->jobs, "The tasks of the array, each with one worker (default: 1)", 1);
  declare(command, options->backend);
  command.option("--compilers", options->compilers, "Each worker's compile processes (default: spare cores)")
      .flag("--allow-commands", options->allow_commands, "Run solvers that are programs or have Python")
      .option("--idle-exit TIME", options->idle_exit, "Give the nodes back after this long with no work")
      .option("--margin TIME", options->margin, "Drain and requeue this long before the time limit")
      .flag("--print", options->print, "Print the batch script, and submit nothing")
      .flag("--inside", options->inside, "Do the work in the job that this runs in, as the script does")
      .exclusive("--print", "--inside")
      .after_dashes(options->sbatch)
      .example("tunefarm launch slurm app.log --out db -- --partition=gpu --nodes=4 --gres=gpu:8 --time=4:00:00")
      .example("tunefarm launch slurm --connect tcp://head:5555 --key worker.key --jobs 100 -- --partition=gpu")
      .run([options, &command] { return launch_command(*options, command.given()); });
}

}  // namespace tunefarm
