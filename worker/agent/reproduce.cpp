#include "worker/agent/reproduce.h"

#include "common/base/text.h"
#include "spec/solver/instance.h"
#include "worker/agent/policy.h"
#include "worker/agent/runner.h"
#include "worker/agent/steps.h"
#include "worker/measure/impossible_time.h"

namespace tunefarm::worker {
namespace {

class Repeater {
 public:
  Repeater(const Repetition& repetition, Evidence& evidence)
      : asked_{repetition},
        evidence_{evidence},
        held_{repetition.job, 0},
        runner_{repetition.backend, *repetition.solver->kind, repetition.device.value_or(0)} {
    evidence_.executor = runner_.command.arguments;
  }

  std::optional<Outcome> run(const Instance& instance, const Config& config) {
    try {
      evidence_.program = instance.program(config);
    } catch (const InputError& error) {
      return Rejection{Fault::cannot_launch, shorten(error.what(), longest_log)};
    }
    const Program& program = *evidence_.program;
    auto built = build(program, asked_.code, evidence_.object);
    if (auto* rejection = std::get_if<Rejection>(&built)) return std::move(*rejection);
    if (!asked_.device) return std::nullopt;
    const Millis limit =
        run_deadline(runner_.kind, held_.job.run_timeout, run_reference(instance, config), std::nullopt);
    const executor::Evaluate request{
        .program = std::get<executor::Runnable>(std::move(built)),
        .tolerance = instance.tolerance(),
        .timing_mode = held_.job.timing_mode,
        .scrutiny = asked_.purpose == Purpose::final ? executor::Scrutiny::thorough : executor::Scrutiny::normal};
    return reject_impossible_time(evaluate(runner_.process, noted(request), limit, held_.abandoned),
                                  output_bytes(instance.tensors()));
  }

 private:
  template <class Request>
  Request noted(Request request) {
    evidence_.requests += executor::encode(request) + '\n';
    return request;
  }

  OrRejection<executor::Runnable> build(const Program& program, std::optional<GivenCode> code,
                                        std::optional<Bytes>& object) {
    if (!runner_.kind.is_compiled) return make_runnable(program, program.source.text, {});
    const message::Job& job = held_.job;
    if (auto rejection = check_launches(program, {}, job.target)) return std::move(*rejection);
    if (!code) {
      const executor::Compile request{job.target, program.source, program.variant};
      auto result = compile(runner_.process, noted(request), job.compile_timeout, held_.abandoned);
      if (auto* rejection = std::get_if<Rejection>(&result)) return std::move(*rejection);
      auto& compiled = std::get<executor::Compiled>(result);
      code = {std::move(compiled.object), std::move(compiled.kernels)};
    }
    object = code->object;
    if (auto rejection = check_launches(program, code->kernels, job.target)) return std::move(*rejection);
    return make_runnable(program, code->object, code->kernels);
  }

  template <class Result>
  static Result of_reference(OrRejection<Result> result) {
    if (const auto* rejection = std::get_if<Rejection>(&result)) {
      throw Error{"the reference was rejected with {}", explain(*rejection)};
    }
    return std::get<Result>(std::move(result));
  }

  // Returns the reference's time.
  Millis run_reference(const Instance& instance, const Config& config) {
    executor::Prepare request{.device = runner_.device,
                              .tensors = instance.tensors_with_data(),
                              .seed = held_.job.seed,
                              .checks = instance.checks()};
    request.checks.other_inputs = true;
    request.python =
        python_plan(instance.solver(), Problem::from_key(held_.job.problem), held_.job, runner_.only_its_device);
    if (instance.solver().primitive.is_by_agreement) request.agreement = agreement_of(instance);
    if (const std::optional<Program> reference = instance.reference(config)) {
      std::optional<Bytes> object;
      request.reference = of_reference(build(*reference, std::nullopt, object));
    }
    const Millis limit = prepare_deadline(held_.job.run_timeout);
    noted(request);
    return of_reference(prepare(runner_.process, request, limit, held_.abandoned)).reference_time;
  }

  [[nodiscard]] executor::Agreement agreement_of(const Instance& instance) const {
    executor::Agreement agreement{.tolerance = instance.tolerance(),
                                  .patience = run_deadline(runner_.kind, held_.job.run_timeout, {}, std::nullopt)};
    for (const Config& config : choose_voters(instance.space())) {
      const Program program = instance.program(config);
      agreement.voters.push_back({serialize(config), make_runnable(program, program.source.text, {})});
    }
    return agreement;
  }

  const Repetition& asked_;
  Evidence& evidence_;
  HeldJob held_;
  Runner runner_;
};

}  // namespace

std::optional<Outcome> repeat(const Repetition& repetition, Evidence& evidence) {
  const Target& target = repetition.job.target;
  const Instance instance{repetition.solver, Problem::from_key(repetition.job.problem), target};
  if (instance.obstacle()) {
    throw InputError{"{} does not apply on {}: {}", repetition.solver->id, target.describe(), *instance.obstacle()};
  }
  const std::optional<Config> config = instance.parse_config(repetition.config);
  if (!config) throw InputError{"the config {} is not valid on {}", repetition.config, target.describe()};
  std::optional<Outcome> outcome = Repeater{repetition, evidence}.run(instance, *config);
  if (auto* timing = outcome ? std::get_if<Timing>(&*outcome) : nullptr) {
    for (Millis& sample : timing->samples) sample /= evidence.program->work;
  }
  return outcome;
}

}  // namespace tunefarm::worker
