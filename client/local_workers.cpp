#include "client/local_workers.h"

#include <unistd.h>

#include <set>

#include "client/secrets.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "worker/agent/site.h"

namespace tunefarm::client {
namespace {

// More would compete for memory bandwidth, and disturb each other's timings.
constexpr std::int64_t most_default_host_workers = 8;
constexpr std::int64_t most_workers = 1024;

std::vector<Target> targets_to_compile_for(const Campaign& campaign, const worker::BackendChoice& choice,
                                           bool has_kernels) {
  std::vector<Target> targets;
  for (const std::string& pattern : campaign.targets) {
    const Target& target = targets.emplace_back(named_target(pattern));
    if (target.backend != choice.backend) {
      throw InputError{"the {} back end cannot compile for {}", name_of(choice.backend), pattern};
    }
    if (has_kernels) worker::check_compiles_for(choice, target);
  }
  return targets;
}

std::vector<Target> targets_of_devices(const Campaign& campaign, Backend backend,
                                       const executor::Description& machine) {
  if (machine.devices.empty() && traits_of(backend).is_library())
    throw InputError{"MIOpen has no GPU: {}", machine.why_no_devices};
  if (machine.devices.empty()) {
    throw InputError{
        "the {} back end has no device: {}\nWith no GPU, use --backend host, or --compile-only --target T.",
        name_of(backend), machine.why_no_devices};
  }
  std::vector<Target> targets;
  for (const DeviceInfo& device : machine.devices) {
    if (std::ranges::count(targets, device.target) == 0) targets.push_back(device.target);
  }
  for (const std::string& pattern : campaign.targets) {
    if (std::ranges::none_of(targets, [&](const Target& target) { return matches(pattern, target); })) {
      throw InputError{"the campaign is for {}, and this machine has {}; change its targets, or give --target", pattern,
                       targets.front().describe()};
    }
  }
  return targets;
}

}  // namespace

LocalPlan plan_local_run(const Campaign& campaign, const MachineOptions& options) {
  const std::optional<std::int64_t> workers = options.workers;
  if (workers > most_workers) throw InputError{"--workers may be at most {}", most_workers};
  const bool compile_only = campaign.settings.compile_only;
  const auto is_compiled = [](const auto& solver) { return solver->kind->is_compiled; };
  const bool has_kernels = campaign.solvers.empty() || std::ranges::any_of(campaign.solvers, is_compiled);
  const worker::BackendChoice choice = options.backend.choose(campaign.targets, has_kernels);
  const executor::Description machine = worker::describe(choice, has_kernels);
  const bool by_name = compile_only && traits_of(choice.backend).compiles_by_name() && !campaign.targets.empty();
  const std::vector<Target> targets = by_name ? targets_to_compile_for(campaign, choice, has_kernels)
                                              : targets_of_devices(campaign, choice.backend, machine);

  // Workers would find this out job by job, and hope for another worker that can.
  std::set<std::vector<std::string>> checked;
  for (const auto& solver : campaign.solvers) {
    if (!solver->kind->compiles_itself || !checked.insert(solver->python.value().packages).second) continue;
    for (const Target& target : targets) worker::check_compiles_for(choice, target, *solver, campaign.environment);
  }

  LocalPlan plan{.backend = choice,
                 .worker_arguments = backend_arguments(choice),
                 .environment = campaign.environment,
                 .targets = targets,
                 .verbose = options.verbose};
  std::vector<std::string>& arguments = plan.worker_arguments;
  if (options.allow_commands || campaign.is_users_own) arguments.emplace_back("--allow-commands");
  if (!options.verbose) arguments.emplace_back("--quiet");
  if (compile_only) arguments.emplace_back("--compile-only");
  std::vector<std::string> described;
  for (const Target& target : targets) {
    described.push_back(target.describe());
    plan.identity += fmt::format("{} {} ", target.arch, described.back());
    if (compile_only && traits_of(choice.backend).compiles_by_name())
      arguments.insert(arguments.end(), {"--target", target.processor()});
  }
  plan.identity += machine.toolchain.compiler + machine.toolchain.runtime;
  plan.identity += join(choice.miopen.variables, " ");

  const std::string_view doing = campaign.settings.compares ? "measuring" : "tuning";
  if (traits_of(choice.backend).hardware == Hardware::cpu && !compile_only) {
    // Several would disturb each other's times in a comparison, and where a function may use every core.
    const auto is_function = [](const auto& solver) { return solver->python && !solver->kind->is_compiled; };
    const bool is_alone = campaign.settings.compares || std::ranges::any_of(campaign.solvers, is_function);
    plan.workers =
        workers.value_or(is_alone ? 1 : std::min<std::int64_t>(worker::usable_cores(), most_default_host_workers));
    log::info("{} for the CPU, not for a GPU: {}, with {}", doing, described.front(), counted(plan.workers, "worker"));
    if (std::ranges::any_of(campaign.solvers,
                            [&](const auto& each) { return is_interpreted(each->algorithm, targets[0]); }))
      log::info("Triton's kernels run in its interpreter, which checks their logic and says nothing of their speed");
    return plan;
  }
  // One worker takes every GPU, so what can be multiplied is its compile processes.
  if (workers) arguments.insert(arguments.end(), {"--compilers", std::to_string(*workers)});
  log::info("{} for {} with {}", compile_only ? "compiling" : doing, join(described, ", "),
            has_kernels ? machine.toolchain.compiler : "Python");
  return plan;
}

LocalWorkers::LocalWorkers(const LocalPlan& plan, const std::string& endpoint, const fs::path& folder)
    : time_sheet_{folder / "time-sheet"} {
  write_file(time_sheet_, "");
  for (std::int64_t number = 1; number <= plan.workers; ++number) {
    Command command{.arguments = {program_folder() / "tunefarm", "worker", "--connect", endpoint, "--name",
                                  fmt::format("{}-{}", host_name(), number), "--spool", folder / "spool",
                                  "--time-sheet", time_sheet_},
                    .environment = without_secrets(),
                    .errors = STDERR_FILENO,
                    .orphan_signal = SIGTERM};
    command.arguments.insert(command.arguments.end(), plan.worker_arguments.begin(), plan.worker_arguments.end());
    command.environment.insert(command.environment.end(), plan.environment.begin(), plan.environment.end());
    processes_.emplace_back(command);
  }
}

bool LocalWorkers::any_running() {
  processes_.remove_if([](Process& process) {
    const std::optional<ExitStatus> status = process.wait_for(Millis{0});
    if (status && !status->ok() && status->code() != 128 + SIGTERM) log::warn("a worker {}", status->describe());
    return status.has_value();
  });
  return !processes_.empty();
}

worker::TimeUse LocalWorkers::time_use() const { return worker::TimeUse::parse(read_file(time_sheet_, 1 << 20)); }

void LocalWorkers::ask_to_stop() {
  for (Process& process : processes_) process.signal(SIGTERM);
}

}  // namespace tunefarm::client
