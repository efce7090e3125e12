#include "client/machine.h"

#include "common/base/text.h"

namespace tunefarm::client {
namespace {

std::vector<std::string> miopen_arguments(const executor::MiopenPrograms& programs) {
  using Programs = executor::MiopenPrograms;
  std::vector<std::string> arguments;
  for (const auto& [name, value] : {std::pair{"prefix", &Programs::prefix},
                                    {"driver", &Programs::driver},
                                    {"fin", &Programs::fin},
                                    {"fin-compiler", &Programs::fin_compiler}}) {
    if (programs.*value != Programs{}.*value)
      arguments.insert(arguments.end(), {fmt::format("--miopen-{}", name), programs.*value});
  }
  for (const std::string& variable : programs.variables) arguments.insert(arguments.end(), {"--miopen-env", variable});
  return arguments;
}

void check_miopen_programs(const executor::MiopenPrograms& programs, Backend backend) {
  if (const auto given = miopen_arguments(programs); !traits_of(backend).is_library() && !given.empty()) {
    throw InputError{"{} is for --backend miopen", given.front()};
  }
  parse_option("--miopen-prefix", programs.prefix, quoted_words);
  if (programs.driver.empty()) throw InputError{"--miopen-driver names no program"};
  if (programs.fin.empty() && !programs.fin_compiler.empty())
    throw InputError{"--miopen-fin-compiler needs --miopen-fin"};
  for (const std::string& program : {programs.driver, programs.fin, programs.fin_compiler}) {
    // `env` would take it for a variable.
    if (program.find('=') != std::string::npos) throw InputError{"'{}' has a '='; give a link to it instead", program};
  }
  for (const std::string& variable : programs.variables) {
    if (!is_identifier(split(variable, '=').front())) {
      throw InputError{"--miopen-env: write NAME or NAME=VALUE, not '{}'", variable};
    }
  }
}

}  // namespace

bool BackendOptions::asks_for_miopen() const {
  return backend ? backend == Backend::miopen : !miopen_arguments(miopen).empty();
}

worker::BackendChoice BackendOptions::choose(const std::vector<std::string>& targets, bool needs_compiler) const {
  const Backend chosen = [&] {
    if (backend) return *backend;
    if (recording) return Backend::replay;
    if (asks_for_miopen()) return Backend::miopen;
    for (const std::string& target : targets) {
      if (const std::optional<Backend> implied = backend_of(target)) return *implied;
    }
    return worker::best_backend(needs_compiler);
  }();
  if ((chosen == Backend::replay) != recording.has_value()) {
    throw InputError{"--backend replay and --recording FILE go together"};
  }
  check_miopen_programs(miopen, chosen);
  return {chosen, recording ? fs::absolute(*recording) : fs::path{}, miopen,
          traits_of(chosen).is_library() ? std::make_shared<const ScratchFolder>() : nullptr};
}

void check_trusted(const Solver& solver, bool allow_commands) {
  if (solver.needs_trust() && !allow_commands) {
    throw InputError{"the solver {} runs a program or Python of its own; if you trust it, add --allow-commands",
                     solver.id};
  }
}

std::vector<std::string> backend_arguments(const worker::BackendChoice& choice) {
  std::vector<std::string> arguments = miopen_arguments(choice.miopen);
  arguments.push_back(fmt::format("--backend={}", name_of(choice.backend)));
  if (!choice.recording.empty()) arguments.push_back("--recording=" + choice.recording.string());
  return arguments;
}

}  // namespace tunefarm::client
