#include "worker/measure/device_executor.h"

#include "common/base/text.h"
#include "worker/measure/evaluation.h"

namespace tunefarm::executor {
namespace {

Reply rejecting_launch_errors(const std::function<Reply()>& action) {
  try {
    return action();
  } catch (const LaunchError& error) {
    return Rejected{{Fault::launch_failed, shorten(error.what(), longest_log)}};
  }
}

}  // namespace

struct DeviceExecutor::State {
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
  auto problem = std::make_unique<PreparedProblem>(
      *state.device, request, [&state] { (*state.pulse)(); }, [this](const ReferenceRun& run) { announce(run); });
  Reply reply = rejecting_launch_errors([&] { return problem->find_expectations(request); });
  if (std::holds_alternative<Prepared>(reply)) state.problem = std::move(problem);
  return reply;
}

Reply DeviceExecutor::evaluate(const Evaluate& request, const Pulse& pulse) {
  State& state = *state_;
  state.pulse = &pulse;
  if (!state.problem) throw Error{"no problem is prepared"};
  return rejecting_launch_errors([&] { return measure(*state.problem, request); });
}

}  // namespace tunefarm::executor
