#include <cmath>

#include "common/base/text.h"
#include "miopen/logs/commands.h"
#include "miopen/provider/log_reading.h"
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

// From "... (ERROR < TOLERANCE)".
double share_of_tolerance(std::string_view verdict) {
  const std::string_view bound = word_after(verdict, "<");
  const auto error = parse_number<double>(word_after(verdict, "("));
  const auto tolerance = parse_number<double>(bound.substr(0, bound.find(')')));
  return error >= 0 && tolerance > error ? *error / *tolerance : 0;
}

}  // namespace

Words driver_command(const Launcher& launcher, bool verify, int iterations) {
  Words command;
  try {
    command = write_conv_command(from_find_key(launcher.problem()));
  } catch (const InputError& error) {
    throw Failure{Fault::cannot_launch,
                  fmt::format("{}, and the runner cannot be used: {}", error.what(), launcher.install().why_no_runner)};
  }
  command.insert(command.begin(), launcher.install().programs.driver);
  command.insert(command.end(), {"--time", "1", "--verify", verify ? "1" : "0", "--iter", std::to_string(iterations)});
  return command;
}

Timing read_run(const ProgramOutput& printed, const MiopenCall& call, bool verify) {
  const auto direction = static_cast<std::size_t>(from_find_key(call.problem).direction);
  const std::string_view timed = timed_as.at(direction);
  const std::string_view verified = verified_as.at(direction);
  if (const auto line = printed.find(fmt::format("{} FAILED", verified))) {
    printed.fail(Fault::wrong_output, fmt::format("says: {}", *line));
  }
  printed.check_status();
  const auto elapsed = printed.find(fmt::format("GPU Kernel Time {} Conv. Elapsed:", timed));
  if (!elapsed) printed.fail(Fault::launch_failed, "exited with status 0, but printed no time");
  check_config_was_used(printed, call);
  const std::string_view solution =
      word_after(printed.find(fmt::format("MIOpen {} Conv. Algorithm:", timed)).value_or(""), "Solution:");
  // The driver cannot name a solver that immediate mode does not offer. Find's record still shows which one ran.
  if (solution != "0/UNKNOWN" && solution.substr(solution.find('/') + 1) != call.solver) {
    printed.fail(Fault::launch_failed, fmt::format("ran the solution '{}', not {}", solution, call.solver));
  }
  const Millis time{parse_number<double>(word_after(*elapsed, "Elapsed:")).value_or(NAN)};
  if (!std::isfinite(time.count()))
    printed.fail(Fault::launch_failed, fmt::format("gave a time that is no number: {}", *elapsed));
  if (!verify) return {{time}};
  const auto verdict = printed.find(fmt::format("{} Verifies", verified));
  if (!verdict) printed.fail(Fault::wrong_output, "did not say that the output verifies");
  return {{time}, Verification::reference, share_of_tolerance(*verdict)};
}

std::string compile_with_driver(const Launcher& launcher, const MiopenCall& call) {
  seed_config(launcher, call);
  // The driver then ends with an error. Whatever else is wrong shows when the config runs.
  return launcher
      .run(driver_command(launcher, false, 1),
           {only_solvers({&call.solver, 1}), "MIOPEN_DEBUG_COMPILE_ONLY=1", "MIOPEN_LOG_LEVEL=6"})
      .errors;
}

Timing run_with_driver(const Launcher& launcher, const MiopenCall& call, bool verify) {
  seed_config(launcher, call);
  // The driver's usual reference is one of the solvers, and passes whatever a broken GPU does.
  const ProgramOutput printed = launcher.run(driver_command(launcher, verify, timed_iterations),
                                             {only_solvers({&call.solver, 1}), "MIOPEN_DRIVER_USE_GPU_REFERENCE=0"});
  Timing timing = read_run(printed, call, verify);
  const std::vector<FindItem> items = found_items(launcher, printed);
  if (items.size() != 1 || items[0].solver != call.solver)
    printed.fail(Fault::launch_failed, fmt::format("left no record of {} alone", call.solver));
  timing.workspace_bytes = items[0].workspace_bytes;
  return timing;
}

}  // namespace tunefarm::miopen
