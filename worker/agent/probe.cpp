#include "worker/agent/probe.h"

#include "common/base/statistics.h"
#include "common/base/text.h"
#include "spec/kinds/miopen/kind.h"
#include "worker/agent/reproduce.h"
#include "worker/agent/steps.h"

namespace tunefarm::worker {
namespace {

// The first use of a GPU runtime on a cold network file system can take this long.
constexpr Millis patience = std::chrono::minutes{2};
const std::atomic<bool> never{false};

// An executor for one question.
struct Probe {
  explicit Probe(const BackendChoice& choice) : process{executor_command(choice, scratch.path())} {}

  executor::Description describe(Millis limit = patience) {
    Answer answer = process.ask(executor::Describe{}, limit, never);
    if (auto* description = reply_as<executor::Description>(answer)) return std::move(*description);
    const auto* death = std::get_if<Death>(&answer);
    throw Error{"the back end could not describe itself: {}", death ? death->log : "its reply is of another kind"};
  }

  OrRejection<executor::Compiled> build(const Program& program, const Target& target) {
    return compile(process, {target, program.source, program.variant}, patience, never);
  }

  ScratchFolder scratch;
  ExecutorProcess process;
};

template <class Result>
Result expect(OrRejection<Result> result, std::string_view step) {
  if (const auto* rejection = std::get_if<Rejection>(&result)) {
    throw Error{"{} failed with {}", step, explain(*rejection)};
  }
  return std::get<Result>(std::move(result));
}

constexpr std::int64_t test_blocks = 4;
constexpr std::int64_t test_threads = 64;

Program elementwise(std::string_view formula, Language language) {
  const std::string_view head =
      language == Language::opencl
          ? "__kernel void self_test(__global const float* x, __global float* y) { const unsigned i = get_global_id(0);"
          : "extern \"C\" __global__ void self_test(const float* x, float* y) { "
            "const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;";
  const std::string text = fmt::format("{} y[i] = {}; }}\n", head, formula);
  return {.source = {.text = {text}},
          .variant = {.entries = {{"self_test", {{.text = "x"}, {.text = "y"}}}}},
          .launches = {{.grid = {test_blocks, 1, 1}, .block = {test_threads, 1, 1}, .arguments = {{"x"}, {"y"}}}}};
}

Millis test_library(const BackendChoice& choice, int device, const Target& target) {
  Evidence unused;
  const Repetition test{.backend = choice,
                        .device = device,
                        .solver = miopen_solver(std::string{executor::miopen_test_solver}, "Direct"),
                        .job = {.problem = std::string{executor::miopen_test_problem},
                                .target = target,
                                .timing_mode = TimingMode::warm,
                                .compile_timeout = patience}};
  return median(expect<Timing>(repeat(test, unused).value(), "verifying and timing").samples);
}

}  // namespace

executor::Description describe(const BackendChoice& choice, bool needs_compiler) {
  const BackendTraits& traits = traits_of(choice.backend);
  if (traits.runs_kernels()) {
    executor::Description description = Probe{choice}.describe();
    if (needs_compiler && !description.why_no_compiler.empty()) throw Error{"{}", description.why_no_compiler};
    return description;
  }
  if (traits.hardware == Hardware::recording && choice.recording.empty()) {
    throw InputError{"the {} back end needs a recording; name its file", traits.name};
  }
  try {
    return Probe{choice}.describe(traits.is_library() ? executor::miopen_patience : patience);
  } catch (const Error& error) {
    // All that these depend on is what the user named.
    throw InputError{"{}", error.what()};
  }
}

Backend best_backend(bool needs_compiler) {
  const auto has_devices = [&](Backend backend) {
    try {
      return !describe({backend}, needs_compiler).devices.empty();
    } catch (const Error&) {
      return false;
    }
  };
  for (const Backend backend : backends_where(&BackendTraits::compiles_by_name)) {
    if (has_devices(backend)) return backend;
  }
  return fallback_backend;
}

void check_compiles_for(const BackendChoice& choice, const Target& target) {
  const Program empty{.source = {.text = {"extern \"C\" __global__ void nothing() {}\n"}},
                      .variant = {.entries = {{"nothing"}}}};
  Probe probe{choice};
  const auto result = probe.build(empty, target);
  if (const auto* rejection = std::get_if<Rejection>(&result)) {
    throw InputError{
        "this compiler ({}) does not know the target {}; check the name, or use a newer toolchain. Compiling an empty "
        "kernel gave: {}",
        probe.describe().toolchain.compiler, target.processor(), shorten(rejection->log, 600)};
  }
}

void check_compiles_for(const BackendChoice& choice, const Target& target, const Solver& solver,
                        const std::vector<std::string>& environment) {
  const ScratchFolder scratch;
  Command command = executor_command(choice, *solver.kind, scratch.path());
  command.environment.insert(command.environment.end(), environment.begin(), environment.end());
  ExecutorProcess process{command};
  // With no function, all that runs is the executor's own check of its compiler.
  const PythonCode code{.packages = solver.python.value().packages, .uses_triton = solver.is_compiled_for(target)};
  const executor::Compile request{
      .target = target, .variant = {.entries = {{}}}, .python = {{code, target, {}, {}, patience}}};
  try {
    expect(compile(process, request, patience, never), "starting Python");
  } catch (const Error& error) {
    throw InputError{"{} cannot be tuned here: {}", solver.id, error.what()};
  }
}

Millis self_test(const BackendChoice& choice, int device) {
  if (traits_of(choice.backend).hardware == Hardware::recording) {
    throw InputError{"the {} back end runs no kernels, so it has no self-test", name_of(choice.backend)};
  }
  Probe probe{choice};
  const executor::Description description = probe.describe();
  if (device < 0 || device >= std::ssize(description.devices)) {
    throw Error{"there is no {} device {}. {}", name_of(choice.backend), device, description.why_no_devices};
  }
  if (traits_of(choice.backend).is_library()) return test_library(choice, device, description.devices[device].target);
  const auto runnable = [&](std::string_view formula) {
    const Program program = elementwise(formula, traits_of(choice.backend).language);
    const auto compiled = expect(probe.build(program, description.devices[device].target), "compiling");
    return make_runnable(program, compiled.object, compiled.kernels);
  };
  constexpr std::int64_t size = test_blocks * test_threads;
  executor::Prepare problem{.device = device,
                            .tensors = {{.name = "x", .size = size}, {.name = "y", .size = size, .role = Role::output}},
                            .reference = runnable("x[i] + x[i]")};
  const executor::Evaluate candidate{.program = runnable("2.0f * x[i]")};
  expect(prepare(probe.process, problem, patience, never), "running the reference");
  return median(expect<Timing>(evaluate(probe.process, candidate, patience, never), "verifying and timing").samples);
}

}  // namespace tunefarm::worker
