#include "cli/launch/options.h"

#include "common/base/text.h"

namespace tunefarm {

Campaign LaunchOptions::load() const {
  Campaign campaign = input.load(backend.asks_for_miopen());
  for (const auto& solver : campaign.solvers) check_trusted(*solver, allow_commands);
  return campaign;
}

bool LaunchOptions::needs_gpu(const std::vector<std::string>& targets) const {
  if (backend.recording || (input.compile_only && !targets.empty())) return false;
  if (backend.backend) return backend.backend != Backend::host;
  return std::ranges::none_of(targets, [](const std::string& target) { return backend_of(target) == Backend::host; });
}

slurm::Words LaunchOptions::worker_arguments(const std::vector<std::string>& targets) const {
  const worker::BackendChoice choice = backend.choose(targets);
  if (choice.backend == Backend::host && needs_gpu(targets)) {
    throw InputError{
        "{} has no GPU that can be used; `tunefarm doctor` there tells why, and --backend host tunes for "
        "the CPU",
        host_name()};
  }
  slurm::Words arguments = miopen_arguments(choice.miopen);
  arguments.push_back(fmt::format("--backend={}", name_of(choice.backend)));
  if (!choice.recording.empty()) arguments.push_back("--recording=" + choice.recording.string());
  if (compilers) arguments.push_back(fmt::format("--compilers={}", *compilers));
  if (allow_commands) arguments.emplace_back("--allow-commands");
  if (input.compile_only) arguments.emplace_back("--compile-only");
  for (const std::string& target : targets) {
    if (input.compile_only && is_gpu(choice.backend))
      arguments.push_back("--target=" + named_target(target).processor());
  }
  return arguments;
}

}  // namespace tunefarm
