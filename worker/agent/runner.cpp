#include "worker/agent/runner.h"

#include "common/base/text.h"

namespace tunefarm::worker {
namespace {

// What a runtime's list of visible devices calls the one at `position`. An empty list leaves them all.
std::string entry_at(std::string_view list, int position) {
  if (list.empty()) return std::to_string(position);
  std::vector<std::string_view> distinct;
  for (const std::string_view entry : split(list, ',')) {
    if (std::ranges::count(distinct, trim(entry)) == 0) distinct.push_back(trim(entry));
  }
  if (position >= std::ssize(distinct)) throw Error{"the visible devices '{}' have no device {}", list, position};
  return std::string{distinct[position]};
}

Command command_for(const BackendChoice& backend, const SolverKind& kind, int position, const fs::path& scratch) {
  Command command = executor_command(backend, kind, scratch);
  if (!kind.executor.empty())
    std::ranges::move(settings_for_device(backend.backend, position), std::back_inserter(command.environment));
  return command;
}

}  // namespace

std::vector<std::string> settings_for_device(Backend backend, int position) {
  std::vector<std::string> settings;
  std::string list;
  for (const char* variable : traits_of(backend).visibility_variables) {
    if (variable == nullptr) continue;
    if (list.empty()) list = visible_devices(backend, variable);
    settings.push_back(fmt::format("{}=", variable));
  }
  for (std::string& setting : settings) setting += entry_at(list, position);
  return settings;
}

Runner::Runner(const BackendChoice& backend, const SolverKind& its_kind, int position)
    : kind{its_kind},
      device{kind.executor.empty() ? position : 0},
      only_its_device{settings_for_device(backend.backend, position)},
      command{command_for(backend, kind, position, scratch.path())},
      process{command} {}

std::optional<executor::PythonPlan> python_plan(const Solver& solver, const Problem& problem, const message::Job& job,
                                                std::vector<std::string> environment) {
  if (!solver.python) return std::nullopt;
  executor::PythonPlan plan{.code = *solver.python,
                            .target = job.target,
                            .environment = std::move(environment),
                            .compile_timeout = job.compile_timeout};
  for (const auto& [name, value] : problem.fields) plan.fields.emplace(name, value.text());
  return plan;
}

}  // namespace tunefarm::worker
