#include "common/base/text.h"
#include "miopen/provider/kernel_cache.h"
#include "miopen/provider/log_reading.h"
#include "miopen/provider/runner_process.h"
#include "miopen/provider/tasks.h"
#include "miopen/provider/user_dbs.h"

namespace tunefarm::miopen {
namespace {

// The runner spares the driver's filling of tensors on the CPU, and can describe problems that no command can.
ProgramOutput run_find(const Launcher& launcher, const Words& settings, Millis expected = {}) {
  const Install& install = launcher.install();
  return launcher.run(install.has_runner_for(launcher.problem())
                          ? Words{install.runner(), "find", problem_for_runner(launcher.problem())}
                          : driver_command(launcher, false, 1),
                      settings, expected);
}

}  // namespace

std::string only_solvers(std::span<const std::string> solvers) {
  return "MIOPEN_DEBUG_FIND_ONLY_SOLVER=" + join(solvers, ";");
}

std::vector<MiopenOffer> survey_with_find(const Launcher& launcher, const MiopenSurvey& task) {
  Words settings{"MIOPEN_LOG_LEVEL=6"};
  if (!task.solvers.empty()) settings.push_back(only_solvers(task.solvers));
  if (task.dynamic_only) {
    // With no system find-db to answer from, this mode times exactly the dynamic solvers.
    const fs::path empty = launcher.folder() / "system";
    fs::create_directory(empty);
    settings.insert(settings.end(), {"MIOPEN_FIND_MODE=5", "MIOPEN_SYSTEM_DB_PATH=" + empty.string()});
  }
  const ProgramOutput printed = run_find(launcher, settings);
  // MIOpen says the same when solvers apply and each has failed, as on a sick device.
  if (printed.find("No suitable algorithm was found") && !printed.find("Error [EvaluateInvokers]")) return {};
  printed.check_status();
  std::vector<FindItem> items = found_items(launcher, printed);
  // Immediate mode asks for the same kernels under other options, and would compile them again.
  give_kernels(launcher.install(), launcher.gpu(),
               take_kernels(launcher.install(), launcher.gpu(), printed.errors).object);
  // Some versions record only the fastest solver of each algorithm. A slower one may win once tuned, so it is run
  // alone.
  for (const std::string& solver : evaluated_solvers(printed.errors)) {
    if (std::ranges::count(items, solver, &FindItem::solver) > 0) continue;
    fs::remove(user_find_db(launcher).value());
    const ProgramOutput alone = run_find(launcher, {only_solvers({&solver, 1})});
    alone.check_status();
    for (FindItem& item : found_items(launcher, alone)) put_item(items, std::move(item));
  }
  // An export may replace the perf-db that a default came from, so its record must name it.
  std::map<std::string, std::string> installed = loaded_configs(printed.errors);
  std::vector<MiopenOffer> offers;
  for (const FindItem& item : items) {
    offers.push_back({.solver = item.solver,
                      .algorithm = std::string{name_of(item.algorithm)},
                      .default_config = installed[item.solver],
                      .time = item.time,
                      .workspace_bytes = item.workspace_bytes});
  }
  return offers;
}

void list_configs(const Launcher& launcher, std::vector<MiopenOffer>& offers) {
  if (offers.empty() || !launcher.install().has_runner_for(launcher.problem())) return;
  // If kernels are compiled in a way that the library does not stop, the time limit leaves the list unfinished.
  constexpr Millis longest = std::chrono::minutes{3};
  Words settings = search_settings({.configs = most_listed_configs + 1, .time = longest});
  settings.insert(settings.end(), {"MIOPEN_FIND_ENFORCE=4", "MIOPEN_LOG_LEVEL=6", "MIOPEN_DISABLE_CACHE=1",
                                   launcher.own_cache(), "LD_PRELOAD=" + launcher.install().no_kernels().string(),
                                   only_solvers(strings_of(offers, &MiopenOffer::solver))});
  try {
    // Find fails in the end, for want of kernels. A crash before that costs the lists that it had not finished.
    auto listed = listed_configs(run_find(launcher, settings, longest * std::ssize(offers)).errors);
    for (MiopenOffer& offer : offers) {
      if (const auto node = listed.extract(offer.solver)) offer.configs = std::move(node.mapped());
    }
  } catch (const Failure&) {
    return;  // MIOpen searches them itself.
  }
}

std::optional<std::string> search_with_find(const Launcher& launcher, const MiopenSearch& task) {
  Words settings = search_settings(task.limits);
  settings.insert(settings.end(), {"MIOPEN_FIND_ENFORCE=4", only_solvers({&task.solver, 1})});
  const ProgramOutput printed = run_find(launcher, settings, search_time(task.limits));
  printed.check_status();
  check_search(printed, task.solver);
  // A missing config means "not tunable" only if Find really ran the solver.
  if (std::ranges::count(found_items(launcher, printed), task.solver, &FindItem::solver) == 0) {
    printed.fail(Fault::launch_failed, "did not run " + task.solver);
  }
  return tuned_config(launcher, printed, task.solver);
}

}  // namespace tunefarm::miopen
