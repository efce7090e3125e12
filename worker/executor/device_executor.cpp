#include "common/statistics.h"
#include "common/text.h"
#include "worker/executor/fixture.h"
#include "worker/executor/serve.h"

namespace tunefarm::executor {
namespace {

// A run this long has raised the clocks and loaded the code by itself.
constexpr Millis warm_up_time{20};
constexpr std::size_t most_warm_up_runs = 10;

// A program, loaded and bound to a problem's memory.
class LoadedProgram {
 public:
  LoadedProgram(Device& device, Fixture& fixture, const Runnable& program, const Pulse& pulse)
      : fixture_{fixture}, pulse_{pulse}, calls_{fixture.bind(program)}, module_{device.load(program.object)} {
    for (const auto& [symbol, tensor] : program.constants) module_->write_constant(symbol, fixture.content_of(tensor));
    pulse_();
  }

  // Every run starts from the same memory, so that none can profit from the one before.
  Millis run(Poison poison, TimingMode mode) {
    fixture_.reset(poison);
    const Millis time = module_->run(calls_, mode);
    pulse_();
    return time;
  }

 private:
  Fixture& fixture_;
  const Pulse& pulse_;
  std::vector<KernelCall> calls_;
  std::unique_ptr<Module> module_;
};

// Checks the last run, and raises `error` to its error.
std::optional<Rejection> check(Fixture& fixture, const Tolerance& tolerance, double& error) {
  if (auto rejection = fixture.check_memory()) return rejection;
  const std::variant<double, Rejection> verdict = fixture.check_outputs(tolerance);
  if (const auto* rejection = std::get_if<Rejection>(&verdict)) return *rejection;
  error = std::max(error, std::get<double>(verdict));
  return std::nullopt;
}

void warm_up(LoadedProgram& program, Millis first_run) {
  std::vector<Millis> runs{first_run};
  for (Millis spent = first_run; spent < warm_up_time && runs.size() < most_warm_up_runs && !has_settled(runs);) {
    spent += runs.emplace_back(program.run(Poison::second, TimingMode::warm));
  }
}

// A first run is slowed by loading, so it must be far behind.
bool is_loser(Millis first_run, const Race& race) { return race.best && first_run > 1.5 * *race.best; }

std::vector<Millis> take_samples(LoadedProgram& program, const Evaluate& request) {
  std::vector<Millis> samples;
  while (needs_another_sample(samples, request.race))
    samples.push_back(program.run(Poison::second, request.timing_mode));
  return samples;
}

Reply measure(Device& device, Fixture& fixture, const Evaluate& request, const Pulse& pulse) {
  LoadedProgram program{device, fixture, request.program, pulse};
  Timing timing{.verification = fixture.checks_every_output() ? Verification::reference : Verification::none};
  const Millis first_run = program.run(Poison::first, TimingMode::warm);
  if (auto rejection = check(fixture, request.tolerance, timing.error)) return Rejected{*rejection};
  if (first_run >= warm_up_time && is_loser(first_run, request.race)) {
    timing.samples = {first_run};
    return Measured{timing};
  }
  warm_up(program, first_run);
  timing.samples = take_samples(program, request);
  if (auto rejection = check(fixture, request.tolerance, timing.error)) {
    return Rejected{{rejection->fault, "the first run was right, but not a later one: " + rejection->log}};
  }
  return Measured{timing};
}

Reply run_reference(Device& device, Fixture& fixture, const Runnable& reference, const Pulse& pulse) {
  LoadedProgram program{device, fixture, reference, pulse};
  const Millis time = program.run(Poison::first, TimingMode::warm);
  std::optional<Rejection> rejection = fixture.check_memory();
  if (!rejection) rejection = fixture.adopt_outputs([&] { program.run(Poison::second, TimingMode::warm); });
  if (rejection) return Rejected{*rejection};
  return Prepared{time};
}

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
  std::unique_ptr<Fixture> fixture;
};

DeviceExecutor::DeviceExecutor() : state_{std::make_unique<State>()} {}
DeviceExecutor::~DeviceExecutor() = default;

Reply DeviceExecutor::prepare(const Prepare& request, const Pulse& pulse) {
  State& state = *state_;
  state.pulse = &pulse;
  state.fixture.reset();
  if (!state.device) {
    state.device = open_device(request.device);
    state.position = request.device;
    pulse();
  }
  if (request.device != state.position) throw Error{"this executor keeps to device {}", state.position};
  auto fixture =
      std::make_unique<Fixture>(*state.device, request.tensors, request.seed, [&state] { (*state.pulse)(); });
  Reply reply = rejecting_launch_errors([&]() -> Reply {
    if (auto rejection = fixture->check_expectations()) return Rejected{*rejection};
    return request.reference ? run_reference(*state.device, *fixture, *request.reference, pulse) : Prepared{};
  });
  if (std::holds_alternative<Prepared>(reply)) state.fixture = std::move(fixture);
  return reply;
}

Reply DeviceExecutor::evaluate(const Evaluate& request, const Pulse& pulse) {
  State& state = *state_;
  state.pulse = &pulse;
  if (!state.fixture) throw Error{"no problem is prepared"};
  return rejecting_launch_errors([&] { return measure(*state.device, *state.fixture, request, pulse); });
}

}  // namespace tunefarm::executor
