#include "worker/measure/device_executor.h"

#include "common/base/files.h"
#include "common/base/text.h"
#include "worker/measure/evaluation.h"
#include "worker/python/interpreter.h"

namespace tunefarm::executor {
namespace {

Reply rejecting_launch_errors(const std::function<Reply()>& action) {
  try {
    return action();
  } catch (const LaunchError& error) {
    return Rejected{{error.fault, shorten(error.what(), longest_log)}};
  }
}

}  // namespace

struct DeviceExecutor::State {
  Interpreter python{[this] { (*pulse)(); }};
  std::unique_ptr<Device> device;
  int position = 0;
  const Pulse* pulse = nullptr;                     // That of the request in hand.
  std::optional<std::unique_ptr<Checker>> checker;  // Nothing until one is wanted, and null if it does not work.
  std::unique_ptr<PreparedProblem> problem;
};

DeviceExecutor::DeviceExecutor() : state_{std::make_unique<State>()} {}
DeviceExecutor::~DeviceExecutor() = default;

Reply DeviceExecutor::prepare(const Prepare& request, const Pulse& pulse) {
  State& state = *state_;
  state.pulse = &pulse;
  state.problem.reset();
  if (!state.device) {
    state.device = open_device(request.device);
    state.position = request.device;
    pulse();
  }
  if (request.device != state.position) throw Error{"this executor keeps to device {}", state.position};
  return rejecting_launch_errors([&] {
    std::vector<Tensor> tensors = request.python ? state.python.prepare(request) : request.tensors;
    Checker* checker = checker_for(tensors);
    auto problem = std::make_unique<PreparedProblem>(
        *state.device, checker, std::move(tensors), request.seed, [&state] { (*state.pulse)(); },
        [this](const ReferenceRun& run) { announce(run); });
    Reply reply = problem->find_expectations(request, state.python);
    if (auto* prepared = std::get_if<Prepared>(&reply)) {
      prepared->running = problem->take_running_time();
      state.problem = std::move(problem);
    }
    return reply;
  });
}

Checker* DeviceExecutor::checker_for(std::span<const Tensor> tensors) {
  // Below this, copying back takes no longer than the launches that would save it.
  constexpr double least_bytes = 4 << 20;
  const std::string place = environment("TUNEFARM_CHECK_ON");
  if (!can_check_on_device() || place == "host" || (place.empty() && Fixture::footprint(tensors) < least_bytes))
    return nullptr;
  std::optional<std::unique_ptr<Checker>>& checker = state_->checker;
  if (checker) return checker->get();
  const Target target = describe().devices.at(static_cast<std::size_t>(state_->position)).target;
  if (place.empty() && target.hardware() != Hardware::gpu) return checker.emplace().get();
  try {
    const Reply code = compile(Checker::request_for(target));
    if (const auto* rejected = std::get_if<Rejected>(&code)) throw Error{"{}", rejected->rejection.log};
    return checker.emplace(std::make_unique<Checker>(*state_->device, target, std::get<Compiled>(code))).get();
  } catch (const Error& error) {
    if (!place.empty()) throw Error{"outputs cannot be checked on the device: {}", error.what()};
    return checker.emplace().get();
  }
}

void DeviceExecutor::pulse() { (*state_->pulse)(); }

Interpreter& DeviceExecutor::python() { return state_->python; }

Reply DeviceExecutor::evaluate(const Evaluate& request, const Pulse& pulse) {
  State& state = *state_;
  state.pulse = &pulse;
  if (!state.problem) throw Error{"no problem is prepared"};
  return rejecting_launch_errors([&] { return measure(*state.problem, request); });
}

}  // namespace tunefarm::executor
