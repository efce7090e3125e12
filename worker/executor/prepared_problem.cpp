#include "worker/executor/prepared_problem.h"

#include "common/random.h"
#include "worker/executor/spot_check.h"

namespace tunefarm::executor {

PreparedProblem::PreparedProblem(Device& device, const Prepare& request, Pulse pulse)
    : device_{device},
      pulse_{std::move(pulse)},
      workspace_{device, request.tensors.size()},
      uniform_{device, workspace_, request.tensors, Inputs::uniform, request.seed, pulse_} {}

Reply PreparedProblem::find_expectations(const Prepare& request) {
  if (auto rejection = uniform_.check_expectations()) return Rejected{*rejection};
  if (!request.reference) return Prepared{};
  LoadedProgram reference = load(*request.reference);
  const Millis time = reference.run(Poison::first);
  if (auto rejection = adopt_run(reference, uniform_, request)) return Rejected{*rejection};
  if (auto rejection = prepare_exact_pass(reference, request)) {
    return Rejected{{rejection->fault, "on inputs of +1 and -1: " + rejection->log}};
  }
  if (auto rejection = prepare_other_inputs(reference, request)) return Rejected{*rejection};
  return Prepared{time};
}

std::optional<Rejection> PreparedProblem::adopt_run(LoadedProgram& reference, Fixture& fixture,
                                                    const Prepare& request) {
  if (auto rejection = fixture.check_memory()) return rejection;
  if (auto rejection = fixture.adopt_outputs([&] { reference.run(Poison::second); })) return rejection;
  return spot_check(request.checks, fixture.tensors(), request.seed, pulse_);
}

std::optional<Rejection> PreparedProblem::prepare_exact_pass(LoadedProgram& reference, const Prepare& request) {
  constexpr int most_draws = 8;
  if (!request.checks.exact_pass || !has_room_for_more(request)) return std::nullopt;
  Random seeds{request.seed};
  // The few sums of a small output may all be so large that rounding them hides a term.
  for (int draw = 0; draw < most_draws && !(signs_ && signs_->shows_dropped_terms(0)); ++draw) {
    signs_.reset();
    signs_ = std::make_unique<Fixture>(device_, workspace_, request.tensors, Inputs::signs, seeds.next(), pulse_);
    reference.bind(*signs_);
    reference.run(Poison::first);
    if (auto rejection = adopt_run(reference, *signs_, request)) return rejection;
  }
  return std::nullopt;
}

std::optional<Rejection> PreparedProblem::prepare_other_inputs(LoadedProgram& reference, const Prepare& request) {
  if (!request.checks.other_inputs || signs_ || !has_room_for_more(request)) return std::nullopt;
  others_ = std::make_unique<Fixture>(device_, workspace_, request.tensors, Inputs::uniform, scramble(request.seed + 1),
                                      pulse_);
  reference.bind(*others_);
  reference.run(Poison::first);
  return adopt_run(reference, *others_, request);
}

// A problem that only just fits is still tuned, with room left for a workspace.
bool PreparedProblem::has_room_for_more(const Prepare& request) const {
  return 2 * Fixture::footprint(request.tensors) <= static_cast<double>(device_.free_bytes());
}

}  // namespace tunefarm::executor
