#include "worker/measure/device_executor.h"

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
  const Pulse* pulse = nullptr;  // That of the request in hand.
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
    auto problem = std::make_unique<PreparedProblem>(
        *state.device, request.python ? state.python.prepare(request) : request.tensors, request.seed,
        [&state] { (*state.pulse)(); }, [this](const ReferenceRun& run) { announce(run); });
    Reply reply = problem->find_expectations(request, state.python);
    if (std::holds_alternative<Prepared>(reply)) state.problem = std::move(problem);
    return reply;
  });
}

Interpreter& DeviceExecutor::python() { return state_->python; }

Reply DeviceExecutor::evaluate(const Evaluate& request, const Pulse& pulse) {
  State& state = *state_;
  state.pulse = &pulse;
  if (!state.problem) throw Error{"no problem is prepared"};
  return rejecting_launch_errors([&] { return measure(*state.problem, request); });
}

}  // namespace tunefarm::executor
