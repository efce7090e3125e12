#include <cmath>

#include "common/base/text.h"
#include "miopen/logs/commands.h"
#include "miopen/provider/tasks.h"
#include "miopen/provider/user_dbs.h"
#include "spec/problem/conv_keys.h"

namespace tunefarm::miopen {
namespace {

// What the driver calls each direction where it tells the time, and where it verifies.
constexpr auto timed_as = names("Forward", "Backward Data", "Backward Weights");
constexpr auto verified_as = names("Forward Convolution", "Backward Convolution Data", "Backward Convolution Weights");

// The first is a warm-up.
constexpr int timed_iterations = 11;

ProgramOutput run_driver(const Launcher& launcher, bool verify, int iterations, const Words& settings,
                         Millis expected = {}) {
  Words command = write_conv_command(from_find_key(launcher.request().problem));
  command.insert(command.begin(), launcher.programs().driver);
  command.insert(command.end(), {"--time", "1", "--verify", verify ? "1" : "0", "--iter", std::to_string(iterations)});
  return launcher.run(command, settings, expected);
}

// The driver's -S will not do, because it runs some other solver if it does not know the name.
std::string only_solvers(std::span<const std::string> solvers) {
  return "MIOPEN_DEBUG_FIND_ONLY_SOLVER=" + join(solvers, ";");
}

// Empty if there is none.
std::string_view word_after(std::string_view line, std::string_view mark) {
  const std::size_t at = line.find(mark);
  const auto rest =
      at == std::string_view::npos ? std::vector<std::string_view>{} : words(line.substr(at + mark.size()));
  return rest.empty() ? std::string_view{} : rest.front();
}

// In each case MIOpen carries on with another config.
void check_config_was_used(const ProgramOutput& printed, const std::string& solver) {
  for (const std::string& sign :
       {"Invalid config loaded from Perf Db: " + solver + ":", std::string{"Perf db record is obsolete or corrupt"},
        "Perf Db: record not found for: " + solver + "\n"}) {
    if (const auto line = printed.find(sign))
      printed.fail(Fault::cannot_launch, fmt::format("did not use the config: {}", *line));
  }
}

// From "... (ERROR < TOLERANCE)".
double share_of_tolerance(std::string_view verdict) {
  const std::string_view bound = word_after(verdict, "<");
  const auto error = parse_number<double>(word_after(verdict, "("));
  const auto tolerance = parse_number<double>(bound.substr(0, bound.find(')')));
  return error >= 0 && tolerance > error ? *error / *tolerance : 0;
}

// From MIOpen's log at level 5, whose lines say "[EvaluateInvokers] SOLVER: KERNELS: TIME < BEST", or ">=".
std::vector<std::string> evaluated_solvers(const ProgramOutput& printed) {
  std::vector<std::string> solvers;
  for (const std::string_view line : split(printed.errors, '\n')) {
    const std::string_view name = word_after(line, "Info [EvaluateInvokers]");
    const bool compares = line.find(" < ") != std::string_view::npos || line.find(" >= ") != std::string_view::npos;
    if (compares && name.ends_with(':') && name != "Selected:") solvers.emplace_back(name.substr(0, name.size() - 1));
  }
  return solvers;
}

}  // namespace

Timing read_run(const ProgramOutput& printed, Direction direction, const executor::MiopenRun& task) {
  const std::string_view timed = timed_as.at(static_cast<std::size_t>(direction));
  const std::string_view verified = verified_as.at(static_cast<std::size_t>(direction));
  if (!task.config.empty()) check_config_was_used(printed, task.solver);
  if (const auto line = printed.find(fmt::format("{} FAILED", verified))) {
    printed.fail(Fault::wrong_output, fmt::format("says: {}", *line));
  }
  printed.check_status();
  const auto elapsed = printed.find(fmt::format("GPU Kernel Time {} Conv. Elapsed:", timed));
  if (!elapsed) printed.fail(Fault::launch_failed, "exited with status 0, but printed no time");
  const std::string_view solution =
      word_after(printed.find(fmt::format("MIOpen {} Conv. Algorithm:", timed)).value_or(""), "Solution:");
  if (solution.substr(solution.find('/') + 1) != task.solver) {
    printed.fail(Fault::launch_failed, fmt::format("ran the solution '{}', not {}", solution, task.solver));
  }
  const Millis time{parse_number<double>(word_after(*elapsed, "Elapsed:")).value_or(NAN)};
  if (!std::isfinite(time.count()))
    printed.fail(Fault::launch_failed, fmt::format("gave a time that is no number: {}", *elapsed));
  if (!task.verify) return {{time}};
  const auto verdict = printed.find(fmt::format("{} Verifies", verified));
  if (!verdict) printed.fail(Fault::wrong_output, "did not say that the output verifies");
  return {{time}, Verification::reference, share_of_tolerance(*verdict)};
}

executor::MiopenSurveyed survey_with_driver(const Launcher& launcher, const executor::MiopenSurvey& task) {
  Words settings{"MIOPEN_LOG_LEVEL=5"};
  if (!task.solvers.empty()) settings.push_back(only_solvers(task.solvers));
  if (task.dynamic_only) {
    // With no system find-db to answer from, this mode times exactly the dynamic solvers.
    const fs::path empty = launcher.folder() / "system";
    fs::create_directory(empty);
    settings.insert(settings.end(), {"MIOPEN_FIND_MODE=5", "MIOPEN_SYSTEM_DB_PATH=" + empty.string()});
  }
  const ProgramOutput printed = run_driver(launcher, false, 1, settings);
  // MIOpen says the same when solvers apply and each has failed, as on a sick device.
  if (printed.find("No suitable algorithm was found") && !printed.find("Error [EvaluateInvokers]")) return {};
  printed.check_status();
  std::vector<FindItem> items = found_items(launcher, printed);
  // Some versions record only the fastest solver of each algorithm. A slower one may win once tuned, so it is run
  // alone.
  for (const std::string& solver : evaluated_solvers(printed)) {
    if (std::ranges::count(items, solver, &FindItem::solver) > 0) continue;
    fs::remove(user_find_db(launcher).value());
    const ProgramOutput alone = run_driver(launcher, false, 1, {only_solvers({&solver, 1})});
    alone.check_status();
    for (FindItem& item : found_items(launcher, alone)) put_item(items, std::move(item));
  }
  executor::MiopenSurveyed surveyed;
  for (const FindItem& item : items) {
    surveyed.offers.push_back({.solver = item.solver,
                               .algorithm = std::string{name_of(item.algorithm)},
                               .time = item.time,
                               .workspace_bytes = item.workspace_bytes});
  }
  return surveyed;
}

executor::MiopenFound search_with_driver(const Launcher& launcher, const executor::MiopenSearch& task) {
  Words settings = search_settings(task.limits);
  settings.insert(settings.end(), {"MIOPEN_FIND_ENFORCE=4", only_solvers({&task.solver, 1})});
  const ProgramOutput printed = run_driver(launcher, false, 1, settings, search_time(task.limits));
  printed.check_status();
  if (const auto line = printed.find("Search failed for:"))
    printed.fail(Fault::launch_failed, fmt::format("says: {}", *line));
  // A missing config means "not tunable" only if Find really ran the solver.
  if (std::ranges::count(found_items(launcher, printed), task.solver, &FindItem::solver) == 0) {
    printed.fail(Fault::launch_failed, "did not run " + task.solver);
  }
  return {tuned_config(launcher, printed, task.solver)};
}

executor::MiopenTimed run_with_driver(const Launcher& launcher, const executor::MiopenRun& task) {
  Words settings{only_solvers({&task.solver, 1})};
  if (!task.config.empty()) {
    seed_config(launcher, task.solver, task.config);
    // Only at this level is MIOpen sure to tell that it has passed over a config.
    settings.emplace_back("MIOPEN_LOG_LEVEL=5");
  }
  const ProgramOutput printed = run_driver(launcher, task.verify, timed_iterations, settings);
  executor::MiopenTimed timed{read_run(printed, from_find_key(launcher.request().problem).direction, task)};
  const std::vector<FindItem> items = found_items(launcher, printed);
  const auto item = std::ranges::find(items, task.solver, &FindItem::solver);
  if (item == items.end()) printed.fail(Fault::launch_failed, "left no record of " + task.solver);
  timed.workspace_bytes = item->workspace_bytes;
  if (!task.verify) timed.kernels = cached_kernels(launcher);
  return timed;
}

}  // namespace tunefarm::miopen
