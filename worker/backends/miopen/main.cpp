// Runs the user's MIOpen, in this executor's process group: through the runner where there is one, else the driver.

#include "common/base/text.h"
#include "miopen/provider/kernel_cache.h"
#include "miopen/provider/runner_process.h"
#include "miopen/provider/tasks.h"
#include "spec/solver/instance.h"
#include "worker/backends/miopen/device.h"
#include "worker/measure/device_executor.h"
#include "worker/measure/impossible_time.h"

namespace tunefarm::miopen {
namespace {

using namespace executor;

class RunnerExecutor final : public DeviceExecutor {
 public:
  RunnerExecutor(const Install& install, const Pulse& pulse) : install_{install}, pulse_{pulse} {}

 private:
  std::unique_ptr<Device> open_device(int position) override { return open_runner(install_, position, pulse_); }

  const Install& install_;
  const Pulse& pulse_;
};

MiopenAnswer answer(const Launcher& launcher, const MiopenSurvey& task) {
  const std::vector<std::string> known =
      strings_of(launcher.install().solver_numbers, [](const auto& each) { return each.first; });
  for (const std::string& solver : task.solvers) {
    if (known.empty() || std::ranges::count(known, solver) > 0) continue;
    throw Failure{Fault::cannot_launch,
                  fmt::format("this MIOpen has no solver {}; {}", solver, suggest(solver, known))};
  }
  const bool has_fin = !launcher.install().programs.fin.empty();
  MiopenAnswer answer{.offers = (has_fin ? survey_with_fin : survey_with_find)(launcher, task)};
  if (task.lists_configs) list_configs(launcher, answer.offers);
  return answer;
}

MiopenAnswer answer(const Launcher& launcher, const MiopenSearch& task) {
  const bool has_fin = !launcher.install().programs.fin.empty();
  MiopenAnswer answer{.found = (has_fin ? search_with_fin : search_with_find)(launcher, task)};
  if (is_miopen_config(answer.found.value_or(""))) return answer;
  throw Failure{Fault::launch_failed, "the search gave a config that no perf-db can hold"};
}

class MiopenExecutor final : public Executor {
 public:
  explicit MiopenExecutor(Install install) : install_{std::move(install)} {}

  Description describe() override { return install_.description(); }

  Reply compile(const Compile& request) override {
    const MiopenCall call = MiopenCall::from_text(request.source.text.data);
    const auto gpu = std::ranges::find(install_.gpus, request.target, [](const Gpu& each) { return each.info.target; });
    if (gpu == install_.gpus.end()) throw Error{"MIOpen compiles only for a GPU that it has"};
    const auto device = static_cast<int>(gpu - install_.gpus.begin());
    return rejecting_failures([&] {
      if (!install_.has_runner_for(call.problem))
        return take_kernels(install_, *gpu, compile_with_driver(launcher_for(device, call.problem), call));
      RunnerProcess& runner = compilers_.try_emplace(device, install_, device, pulse_).first->second;
      return take_kernels(install_, *gpu, runner.choose(call).log);
    });
  }

  Reply prepare(const Prepare& request, const Pulse& pulse) override {
    const Pulsing pulsing{*this, pulse};
    if (!device_) check_device(request.device);
    // A worker prepares no tensors for a problem that the farm cannot check.
    if (install_.solver_numbers.empty() || request.tensors.empty()) return Prepared{};
    return checked_.prepare(request, pulse);
  }

  Reply evaluate(const Evaluate& request, const Pulse& pulse) override {
    const Pulsing pulsing{*this, pulse};
    const MiopenCall call = MiopenCall::from_text(request.program.launches.at(0).arguments.back().scalar.data);
    Reply reply = measure(call, request);
    if (!install_.has_runner_for(call.problem)) check_device_after(reply, device_.value());
    return reply;
  }

  Reply ask_miopen(const AskMiopen& request, const Pulse& pulse) override {
    const Pulsing pulsing{*this, pulse};
    const Launcher launcher{install_, request, pulse};
    Reply reply = rejecting_failures([&] {
      return MiopenAnswered{std::visit([&](const auto& task) { return answer(launcher, task); }, request.question)};
    });
    check_device_after(reply, request.device);
    return reply;
  }

 private:
  // Lends a request's pulse to what outlives the request.
  class Pulsing {
   public:
    Pulsing(MiopenExecutor& executor, const Pulse& pulse) : pulse_{executor.pulse_ = pulse} {}
    Pulsing(const Pulsing&) = delete;
    Pulsing& operator=(const Pulsing&) = delete;
    ~Pulsing() {
      pulse_ = [] {};
    }

   private:
    Pulse& pulse_;
  };

  static Reply rejecting_failures(const std::function<Reply()>& action) {
    try {
      return action();
    } catch (const Failure& failure) {
      return Rejected{{failure.fault, shorten(failure.what(), longest_log)}};
    }
  }

  [[nodiscard]] Launcher launcher_for(int device, const std::string& problem) const {
    return {install_, {device, problem, miopen_patience}, pulse_};
  }

  Reply measure(const MiopenCall& call, const Evaluate& request) {
    if (install_.has_runner_for(call.problem)) return checked_.evaluate(request, pulse_);
    const int device = device_.value();
    give_kernels(install_, install_.gpus.at(device), request.program.object);
    return rejecting_failures([&] {
      return Measured{run_with_driver(launcher_for(device, call.problem), call, request.scrutiny != Scrutiny::light)};
    });
  }

  // The reference is on the CPU, so without this a broken GPU would have every config blamed. Throws Error.
  void check_device(int device) {
    device_ = device;
    const MiopenCall call{std::string{miopen_test_solver}, std::string{miopen_test_problem}};
    const Instance instance{miopen_solver(call.solver, "Direct"), Problem::from_key(call.problem),
                            install_.gpus.at(device).info.target};
    if (install_.has_runner_for(call.problem))
      checked_.prepare({.device = device, .tensors = instance.tensors(), .checks = instance.checks()}, pulse_);
    const Reply reply = measure(call, {.program = {.symbols = {""}, .launches = instance.program({}).launches},
                                       .tolerance = instance.tolerance(),
                                       .race = {1}});
    const auto* measured = std::get_if<Measured>(&reply);
    const Outcome outcome =
        measured != nullptr ? worker::reject_impossible_time(measured->timing, 0) : std::get<Rejected>(reply).rejection;
    if (const auto* rejection = std::get_if<Rejection>(&outcome)) {
      throw Error{"MIOpen fails on a tiny convolution here, with {}: {}", name_of(rejection->fault), rejection->log};
    }
  }

  // For the failure of a program that this executor outlives: the device or the container may be lost.
  void check_device_after(const Reply& reply, int device) const {
    const auto* rejected = std::get_if<Rejected>(&reply);
    if (rejected != nullptr && rejected->rejection.fault != Fault::cannot_launch) {
      MiopenExecutor other{install_};
      other.pulse_ = pulse_;
      other.check_device(device);
    }
  }

  Install install_;
  Pulse pulse_ = [] {};
  std::optional<int> device_;  // That it measures on.
  RunnerExecutor checked_{install_, pulse_};
  std::map<int, RunnerProcess> compilers_;  // By device.
};

}  // namespace
}  // namespace tunefarm::miopen

int main(int count, char** arguments) {
  using namespace tunefarm;
  executor::kill_group_when_orphaned();
  return executor::serve([&] {
    if (count != 3) throw Error{"give a folder and the programs"};
    return std::make_unique<miopen::MiopenExecutor>(
        miopen::open_install(arguments[1], executor::decode_programs(arguments[2])));
  });
}
