#include "worker/agent/steps.h"

#include "common/base/text.h"
#include "worker/agent/room.h"

namespace tunefarm::worker {
namespace {

Answer unless_killed(Answer answer) {
  if (const auto* death = std::get_if<Death>(&answer); death != nullptr && death->from_outside) {
    throw Error{"this machine may be out of memory: {}", death->log};
  }
  return answer;
}

// A failure on a full disk says nothing of the config.
Rejection blame_config(Fault fault, const std::string& log) {
  require_room(log);
  return {fault, log};
}

template <class Result>
OrRejection<Result> interpret(Answer answer) {
  if (auto* result = reply_as<Result>(answer)) return std::move(*result);
  if (const auto* death = std::get_if<Death>(&answer)) return blame_config(death->fault, death->log);
  if (const auto* rejected = reply_as<executor::Rejected>(answer)) {
    return blame_config(rejected->rejection.fault, shorten(rejected->rejection.log, longest_log));
  }
  throw Error{"the executor's reply is not '{}'", Result::tag};
}

}  // namespace

OrRejection<executor::Compiled> compile(ExecutorProcess& process, const executor::Compile& request, Millis patience,
                                        const std::atomic<bool>& abandon) {
  Answer answer = process.ask(request, patience, abandon);
  // A config may well exhaust the compiler's memory, but then it does so again.
  if (const auto* death = std::get_if<Death>(&answer); death != nullptr && death->from_outside) {
    answer = process.ask(request, patience, abandon);
  }
  if (auto* death = std::get_if<Death>(&answer); death != nullptr && death->fault != Fault::over_memory_limit) {
    death->fault = death->fault == Fault::timed_out ? Fault::compile_timed_out : Fault::compile_failed;
  }
  auto result = interpret<executor::Compiled>(std::move(answer));
  const auto* compiled = std::get_if<executor::Compiled>(&result);
  if (compiled == nullptr) return result;
  if (compiled->object.data.size() > largest_code_object) {
    return Rejection{Fault::compile_failed, fmt::format("the code object has {} bytes, over the limit of {}",
                                                        compiled->object.data.size(), largest_code_object)};
  }
  if (compiled->kernels.size() != request.variant.entries.size()) {
    throw Error{"the executor did not give one kernel for each entry point"};
  }
  return result;
}

OrRejection<executor::Prepared> prepare(ExecutorProcess& process, executor::Prepare& request, Millis patience,
                                        const std::atomic<bool>& abandon) {
  for (;;) {
    auto result = interpret<executor::Prepared>(unless_killed(process.ask(request, patience, abandon)));
    if (auto* prepared = std::get_if<executor::Prepared>(&result)) return *prepared;
    if (std::get<Rejection>(result).fault == Fault::raised) return result;
    process.kill();
    const std::optional<executor::ReferenceRun>& last = process.last_run();
    if (last && last->voter && request.agreement) {
      std::optional<std::string>& failure = request.agreement->voters.at(*last->voter).failure;
      if (std::exchange(failure, explain(std::get<Rejection>(result)))) return result;
      continue;
    }
    // Stronger inputs may be no use to this reference, as any integer is none as an index.
    if (!last || std::ranges::count(request.fatal_inputs, last->inputs) > 0) return result;
    request.fatal_inputs.push_back(last->inputs);
  }
}

Outcome evaluate(ExecutorProcess& process, const executor::Evaluate& request, Millis patience,
                 const std::atomic<bool>& abandon) {
  auto result = interpret<executor::Measured>(unless_killed(process.ask(request, patience, abandon)));
  if (auto* rejection = std::get_if<Rejection>(&result)) {
    const Fault fault = rejection->fault;
    if (fault == Fault::launch_failed || fault == Fault::out_of_bounds || fault == Fault::over_memory_limit)
      process.kill();
    return std::move(*rejection);
  }
  Timing& timing = std::get<executor::Measured>(result).timing;
  if (timing.samples.empty()) throw Error{"the executor gave a timing with no samples"};
  return std::move(timing);
}

executor::Runnable make_runnable(const Program& program, const Bytes& object, std::span<const CompiledKernel> kernels) {
  executor::Runnable runnable{.object = object,
                              .launches = program.launches,
                              .workspace_bytes = program.workspace_bytes,
                              .macros = program.variant.macros,
                              .constants = program.constants,
                              .command = program.command};
  for (const CompiledKernel& kernel : kernels) runnable.symbols.push_back(kernel.symbol);
  return runnable;
}

std::string explain(const Rejection& rejection) {
  return fmt::format("{}: {}", name_of(rejection.fault), rejection.log);
}

}  // namespace tunefarm::worker
