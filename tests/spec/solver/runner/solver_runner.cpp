#include "tests/spec/solver/runner/solver_runner.h"

#include <unistd.h>

#include "common/base/text.h"
#include "spec/solver/manifest.h"
#include "tests/support/test.h"

namespace tunefarm::test {

SolverRunner::SolverRunner(Backend backend)
    : process_{{.arguments = {program_folder() / fmt::format("tunefarm-exec-{}", name_of(backend))},
                .input = requests_.read_end.get(),
                .output = replies_.write_end.get(),
                .errors = STDERR_FILENO}} {
  requests_.read_end.close();
  replies_.write_end.close();
}

executor::Reply SolverRunner::ask(const executor::Request& request) {
  write_all(requests_.write_end.get(), executor::encode(request) + "\n");
  for (;;) {
    while (unread_.find('\n') == std::string::npos) {
      std::array<char, 1 << 16> buffer{};
      const ssize_t size = read(replies_.read_end.get(), buffer.data(), buffer.size());
      if (size <= 0) throw Error{"the executor {}", process_.wait().describe()};
      unread_.append(buffer.data(), size);
    }
    const std::size_t end = unread_.find('\n');
    executor::Reply reply = executor::decode_reply(unread_.substr(0, end));
    unread_.erase(0, end + 1);
    if (!std::holds_alternative<executor::Alive>(reply)) return reply;
  }
}

template <class Expected>
Expected SolverRunner::expect(const executor::Request& request) {
  const executor::Reply reply = ask(request);
  if (const auto* expected = std::get_if<Expected>(&reply)) return *expected;
  throw Error{"the executor answered {}", shorten(executor::encode(reply), 8000)};
}

Target SolverRunner::target() {
  if (!target_) target_ = expect<executor::Description>(executor::Describe{}).devices.at(0).target;
  return *target_;
}

executor::Compiled SolverRunner::compile(const Program& program, const Target& target) {
  return expect<executor::Compiled>(executor::Compile{target, program.source, program.variant});
}

executor::Runnable SolverRunner::build(const Program& program) {
  const executor::Compiled compiled = compile(program, target());
  return {.object = compiled.object,
          .symbols = strings_of(compiled.kernels, &CompiledKernel::symbol),
          .launches = program.launches,
          .workspace_bytes = program.workspace_bytes,
          .macros = program.variant.macros,
          .constants = program.constants};
}

executor::Reply SolverRunner::prepare(const Instance& instance, const std::optional<Program>& reference) {
  return ask(executor::Prepare{.tensors = instance.tensors(),
                               .reference = reference ? std::optional{build(*reference)} : std::nullopt,
                               .seed = 1,
                               .checks = instance.checks()});
}

std::vector<std::string> SolverRunner::verify(const Instance& instance, std::span<const Config> configs) {
  const executor::Reply prepared = prepare(instance, instance.reference({}));
  if (!std::holds_alternative<executor::Prepared>(prepared))
    throw Error{"the executor answered {}", executor::encode(prepared)};
  const Verification level =
      instance.checks().exact_pass && instance.tolerance().exact ? Verification::exact : Verification::reference;
  std::vector<std::string> verdicts;
  for (const Config& config : configs) {
    const executor::Runnable program = build(instance.program(config));
    const executor::Reply reply = ask(executor::Evaluate{
        .program = program, .tolerance = instance.tolerance(), .timing_mode = TimingMode::warm, .race = {1}});
    if (const auto* rejected = std::get_if<executor::Rejected>(&reply)) {
      verdicts.push_back(fmt::format("{}: {}", name_of(rejected->rejection.fault), rejected->rejection.log));
    } else {
      const auto* measured = std::get_if<executor::Measured>(&reply);
      const bool verified = measured != nullptr && measured->timing.verification == level;
      verdicts.push_back(verified ? "ok" : executor::encode(reply));
    }
  }
  return verdicts;
}

std::shared_ptr<const Solver> builtin_solver(std::string_view id) {
  const auto found = std::ranges::find(builtin_solvers(), id, &Solver::id);
  if (found == builtin_solvers().end()) throw Error{"there is no built-in solver {}", id};
  return *found;
}

std::vector<Config> random_configs(const Instance& instance, std::size_t count, Random& random) {
  const Space space = instance.space();
  const Permutation order{space.size(), random.next()};
  std::vector<Config> configs;
  for (Space::Index i = 0; i < space.size() && configs.size() < count; ++i) {
    if (space.is_valid(order(i))) configs.push_back(space.at(order(i)));
  }
  return configs;
}

}  // namespace tunefarm::test
