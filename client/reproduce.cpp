#include "client/reproduce.h"

#include "client/export.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "coordinator/store/builds.h"
#include "coordinator/store/catalog.h"
#include "coordinator/store/results.h"
#include "search/racing.h"
#include "spec/solver/manifest.h"
#include "worker/agent/device_lock.h"

namespace tunefarm::client {
namespace {

// A name may climb out of the manifest's folder, which is therefore put deep enough for all to stay inside `root`.
void write_bundle(const Bundle& bundle, fs::path root) {
  const auto inside = [](const std::string& name) { return fs::path{name}.lexically_normal().relative_path(); };
  std::ptrdiff_t depth = 0;
  for (const auto& [name, content] : bundle.files) depth = std::max(depth, std::ranges::count(inside(name), ".."));
  for (; depth > 0; --depth) root /= "_";
  fs::create_directories(root);
  for (const auto& [name, content] : bundle.files) {
    const fs::path path = (root / inside(name)).lexically_normal();
    fs::create_directories(path.parent_path());
    write_file(path, content.data);
  }
}

std::string options_text(const Program& program) {
  std::string text;
  for (const std::string& option : program.source.options) text += option + '\n';
  for (const auto& [name, value] : program.variant.macros) text += fmt::format("-D{}={}\n", name, value);
  return text;
}

void prepare_evidence_folder(const fs::path& folder) {
  prepare_out_folder(folder, "--out");
  if (!fs::is_empty(folder)) throw InputError{"--out: the folder '{}' is not empty; name a new one", folder.string()};
}

void keep_evidence(const fs::path& folder, const worker::Repetition& repetition, const worker::Evidence& evidence) {
  write_bundle(repetition.solver->bundle, folder / "solver");
  if (evidence.program && repetition.solver->kind->is_compiled && !repetition.solver->kind->is_library()) {
    write_file(folder / (repetition.solver->program.is_opencl ? "source.cl" : "source.hip"),
               evidence.program->source.text.data);
    write_file(folder / "options.txt", options_text(*evidence.program));
  }
  if (evidence.object) {
    write_file(folder / fmt::format("code.{}", repetition.job.target.traits().code_suffix), evidence.object->data);
  }
  log::info("kept the files in {}", folder.string());
  if (evidence.requests.empty()) return;
  write_file(folder / "requests.jsonl", evidence.requests);
  std::vector<std::string> quoted;
  std::ranges::transform(evidence.executor, std::back_inserter(quoted), shell_quoted);
  // gdb's `run` takes the arguments anew when it is given a redirection.
  const std::string run = fmt::format("run {} < requests.jsonl", join(std::span{quoted}.subspan(1), " "));
  write_file(folder / "replay", fmt::format("#!/bin/sh\n"
                                            "cd \"$(dirname \"$0\")\" || exit\n"
                                            "[ \"$1\" = --gdb ] && exec gdb -ex {} {}\n"
                                            "exec {} < requests.jsonl\n",
                                            shell_quoted(run), quoted.front(), join(quoted, " ")));
  fs::permissions(folder / "replay", fs::perms::owner_exec, fs::perm_options::add);
  log::info("{} sends the executor the same requests; with --gdb, under the debugger", (folder / "replay").string());
}

worker::GivenCode stored_code(sql::Transaction& tx, const Hash& key) {
  const std::vector<Build> builds = store::find_builds(tx, {key});
  if (builds.empty()) throw InputError{"the trial ran a system DB's binary, which was pruned; run `compare` again"};
  return {decompress(store::find_compressed_object(tx, builds[0].object).value(), largest_code_object),
          builds[0].kernels};
}

std::pair<store::TrialRecipe, worker::Repetition> load_trial(const ReproduceOptions& options) {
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
    auto lock =
        traits_of(backend).fills_device() ? worker::try_lock_device(worker::lock_folder(), device.uid) : Descriptor{};
    if (!lock) continue;
    repetition.device = position;
    target = device.target;
    return std::move(*lock);
  }
  throw Error{"a worker is measuring on every suitable device; stop it first"};
}

void fill_in(TrialRun& now, const std::optional<Outcome>& outcome) {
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

void warn_of_differences(const TrialRun& stored, const TrialRun& now) {
  const auto compare = [](std::string_view what, const std::string& then, const std::string& here) {
    if (then != here) log::warn("the {} differs: the trial had '{}', and this is '{}'", what, then, here);
  };
  const auto in_full = [](const Target& target) { return fmt::format("{}, {}", target.describe(), target.arch); };
  compare("target", in_full(stored.target), in_full(now.target));
  compare("compiler", stored.toolchain.compiler, now.toolchain.compiler);
  compare("runtime", stored.toolchain.runtime, now.toolchain.runtime);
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

}  // namespace

Reproduction reproduce(const ReproduceOptions& options) {
  auto [trial, repetition] = load_trial(options);
  check_trusted(*repetition.solver, options.allow_commands);
  if (options.out) prepare_evidence_folder(*options.out);
  const TrialRun stored{
      "stored",   repetition.job.target, trial.toolchain, std::string{trial.fault ? name_of(*trial.fault) : "ok"},
      trial.time, trial.samples,         trial.error,     trial.log};
  repetition.backend = options.backend.choose({std::string{name_of(stored.target.backend)}});
  const executor::Description machine = worker::describe(repetition.backend);
  const Descriptor lock = take_device(repetition, trial, machine.devices);
  TrialRun now{"now", repetition.job.target, toolchain_for(*repetition.solver, machine.toolchain)};
  warn_of_differences(stored, now);
  const std::optional<Outcome> outcome = repeat_and_keep(repetition, options.out);
  fill_in(now, outcome);
  return {std::move(repetition),
          {stored, now},
          outcome && std::holds_alternative<Rejection>(*outcome),
          !outcome && trial.reached_device};
}

}  // namespace tunefarm::client
