#include "cli/commands.h"
#include "cli/evidence.h"
#include "cli/open_store.h"
#include "cli/options.h"
#include "common/base/log.h"
#include "coordinator/store/builds.h"
#include "coordinator/store/catalog.h"
#include "coordinator/store/results.h"
#include "miopen/logs/conv_command.h"
#include "search/racing.h"
#include "spec/problem/conv_keys.h"
#include "spec/solver/manifest.h"
#include "worker/agent/device_lock.h"

namespace tunefarm {
namespace {

struct ReproduceArguments {
  std::string trial;
  std::optional<std::string> out;
  BackendOptions backend;
  StoreOptions store;
  FormatOptions format;
  bool allow_commands = false;
};

worker::GivenCode stored_code(sql::Transaction& tx, const Hash& key) {
  const std::vector<Build> builds = store::find_builds(tx, {key});
  if (builds.empty()) throw InputError{"the trial ran a system DB's binary, which was pruned; run `compare` again"};
  return {decompress(store::find_compressed_object(tx, builds[0].object).value(), largest_code_object),
          builds[0].kernels};
}

std::pair<store::TrialRecipe, worker::Repetition> load_trial(const ReproduceArguments& options) {
  const auto number = parse_number<std::int64_t>(options.trial);
  if (!number) throw InputError{"'{}' is not a trial's number; `tunefarm trials` lists them", options.trial};
  OpenStore store{options.store, IfAbsent::refuse};
  sql::Transaction tx{store.connection()};
  const std::optional<store::TrialRecipe> trial = store::find_trial(tx, TrialId{*number});
  if (!trial) throw InputError{"the store has no trial {}; `tunefarm trials` lists them", *number};
  const CampaignSettings settings = store::get_settings(tx, trial->campaign);
  worker::Repetition repetition{.solver = load_solver(store::find_bundle(tx, trial->bundle).value()),
                                .config = trial->config,
                                .purpose = trial->purpose,
                                .job = {.problem = trial->problem,
                                        .target = store::get_target(tx, trial->target),
                                        .seed = trial->seed,
                                        .timing_mode = trial->timing_mode,
                                        .run_timeout = settings.run_timeout,
                                        .compile_timeout = settings.compile_timeout}};
  if (repetition.solver->kind->is_library()) {
    throw InputError{
        "reproduce cannot run MIOpen's solvers. With the trial's config, if it has one, in a user perf-db, this runs "
        "it:\n  MIOPEN_FIND_MODE=1 MIOPEN_DEBUG_FIND_ONLY_SOLVER='{}' MIOpenDriver {} --time 1",
        repetition.solver->id, join(write_conv_command(from_find_key(trial->problem)), " ")};
  }
  if (trial->pinned_build) repetition.code = stored_code(tx, *trial->pinned_build);
  return {*trial, std::move(repetition)};
}

// Takes a free device of the trial's target, else one of another. But a trial that ended in the compiler is compiled
// for its own target, with no device. Returns the lock on a GPU.
Descriptor take_device(worker::Repetition& repetition, const store::TrialRecipe& trial,
                       const std::vector<DeviceInfo>& devices) {
  Target& target = repetition.job.target;
  const Backend backend = repetition.backend.backend;
  const bool has_same = std::ranges::count(devices, target, &DeviceInfo::target) > 0;
  if (!has_same && backend == target.backend && (devices.empty() || !trial.reached_device)) return {};
  if (devices.empty()) throw InputError{"the {} back end has no device here; try --backend host", name_of(backend)};
  if (!has_same && repetition.code) {
    throw InputError{"the trial ran a system DB's binary for {}, which is not here", target.describe()};
  }
  for (int position = 0; position < std::ssize(devices); ++position) {
    const DeviceInfo& device = devices[position];
    if (has_same && device.target != target) continue;
    auto lock = traits_of(backend).hardware == Hardware::gpu
                    ? worker::try_lock_device(worker::lock_folder(), device.uid)
                    : Descriptor{};
    if (!lock) continue;
    repetition.device = position;
    target = device.target;
    return std::move(*lock);
  }
  throw Error{"a worker is measuring on every suitable device; stop it first"};
}

// One run of the trial: the stored one, or the new one.
struct Showing {
  std::string run;
  Target target;
  Toolchain toolchain;
  std::string status;
  std::optional<Millis> time;
  std::optional<std::int64_t> samples;
  std::optional<double> error;
  std::optional<std::string> log;
};

void fill_in(Showing& now, const std::optional<Outcome>& outcome) {
  if (!outcome) {
    now.status = "compiled";
  } else if (const auto* timing = std::get_if<Timing>(&*outcome)) {
    now.status = "ok";
    now.time = time_of(timing->samples);
    now.samples = std::ssize(timing->samples);
    now.error = timing->error;
  } else {
    now.status = name_of(std::get<Rejection>(*outcome).fault);
    now.log = std::get<Rejection>(*outcome).log;
  }
}

void warn_of_differences(const Showing& stored, const Showing& now) {
  const auto compare = [](std::string_view what, const std::string& then, const std::string& here) {
    if (then != here) log::warn("the {} differs: the trial had '{}', and this is '{}'", what, then, here);
  };
  const auto in_full = [](const Target& target) { return fmt::format("{}, {}", target.describe(), target.arch); };
  compare("target", in_full(stored.target), in_full(now.target));
  compare("compiler", stored.toolchain.compiler, now.toolchain.compiler);
  compare("runtime", stored.toolchain.runtime, now.toolchain.runtime);
}

void print_showings(const worker::Repetition& repetition, const std::array<Showing, 2>& runs,
                    const FormatOptions& format) {
  const message::Job& job = repetition.job;
  if (format.for_people()) {
    fmt::print("{}, {} {}, seed {}, {} cache\n", job.problem, repetition.solver->id, repetition.config, job.seed,
               name_of(job.timing_mode));
    Table table{{"run", "status", "time_ms", "samples", "error"}};
    for (const Showing& r : runs) table.add_row({r.run, r.status, cell(r.time), cell(r.samples), cell(r.error)});
    table.print_text();
    if (runs[0].log && runs[0].log != runs[1].log) fmt::print("\nThe stored log:\n{}\n", trim(*runs[0].log));
    if (runs[1].log) {
      fmt::print("\n{}:\n{}\n", runs[0].log == runs[1].log ? "The log, both times" : "The new log", trim(*runs[1].log));
    }
    return;
  }
  Table table{{"run", "problem", "solver", "config", "seed", "timing_mode", "status", "time_ms", "samples", "error",
               "target", "compiler", "runtime", "log"}};
  for (const Showing& r : runs) {
    table.add_row({r.run, job.problem, repetition.solver->id, repetition.config, std::to_string(job.seed),
                   cell(job.timing_mode), r.status, cell(r.time), cell(r.samples), cell(r.error), r.target.describe(),
                   r.toolchain.compiler, r.toolchain.runtime, cell(r.log)});
  }
  format.print(table);
}

std::optional<Outcome> repeat_and_keep(const worker::Repetition& repetition, const std::optional<std::string>& folder) {
  worker::Evidence evidence;
  std::optional<Outcome> outcome;
  try {
    outcome = worker::repeat(repetition, evidence);
  } catch (const Error&) {
    // A reference that fails is worth debugging too.
    if (folder) keep_evidence(*folder, repetition, evidence);
    throw;
  }
  if (folder) keep_evidence(*folder, repetition, evidence);
  return outcome;
}

int reproduce_command(const ReproduceArguments& options) {
  auto [trial, repetition] = load_trial(options);
  check_trusted(*repetition.solver, options.allow_commands);
  if (options.out) prepare_evidence_folder(*options.out);
  const Showing stored{
      "stored",   repetition.job.target, trial.toolchain, std::string{trial.fault ? name_of(*trial.fault) : "ok"},
      trial.time, trial.samples,         trial.error,     trial.log};
  repetition.backend = options.backend.choose({std::string{name_of(stored.target.backend)}});
  const executor::Description machine = worker::describe(repetition.backend);
  const Descriptor lock = take_device(repetition, trial, machine.devices);
  Showing now{"now", repetition.job.target, machine.toolchain};
  warn_of_differences(stored, now);
  const std::optional<Outcome> outcome = repeat_and_keep(repetition, options.out);
  fill_in(now, outcome);
  print_showings(repetition, {stored, now}, options.format);
  std::ignore = std::fflush(stdout);
  if (!outcome && trial.reached_device) {
    throw InputError{"the trial ran on a {} device, and there is none here; --backend host runs its source on the CPU",
                     name_of(stored.target.backend)};
  }
  return outcome && std::holds_alternative<Rejection>(*outcome) ? exit_faults : exit_done;
}

}  // namespace

void add_reproduce(CommandLine& command_line) {
  const auto options = std::make_shared<ReproduceArguments>();
  Subcommand& command = command_line.add("reproduce", "Repeat a trial on this machine, storing nothing");
  command.argument("TRIAL", options->trial, "Its number, as `tunefarm trials` prints it")
      .option("--out DIR", options->out,
              "Leave the source, code object and requests in this new folder, for a debugger")
      .option("--backend", options->backend.backend, "hip, cuda, host or replay (default: the trial's)")
      .option("--recording FILE", options->backend.recording,
              "The recorded space that the replay back end answers from")
      .flag("--allow-commands", options->allow_commands, "Run a solver that is a program");
  options->store.declare(command);
  options->format.declare(command);
  command.example("tunefarm reproduce 1234 --out crash").run([options] { return reproduce_command(*options); });
}

}  // namespace tunefarm
