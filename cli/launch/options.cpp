#include "cli/launch/options.h"

#include "common/base/text.h"

namespace tunefarm {

Campaign LaunchOptions::load() const {
  Campaign campaign = input.load(backend.asks_for_miopen());
  for (const auto& solver : campaign.solvers) client::check_trusted(*solver, allow_commands);
  return campaign;
}

bool LaunchOptions::needs_gpu(const std::vector<std::string>& targets) const {
  if (backend.recording || (input.compile_only && !targets.empty())) return false;
  const auto is_cpu = [](std::optional<Backend> given) { return given && traits_of(*given).hardware == Hardware::cpu; };
  return backend.backend ? !is_cpu(backend.backend) : std::ranges::none_of(targets, is_cpu, backend_of);
}

slurm::Words LaunchOptions::worker_arguments(const std::vector<std::string>& targets) const {
  const worker::BackendChoice choice = backend.choose(targets);
  if (traits_of(choice.backend).hardware == Hardware::cpu && needs_gpu(targets)) {
    throw InputError{
        "{} has no GPU that can be used; `tunefarm doctor` there tells why, and --backend host tunes for "
        "the CPU",
        host_name()};
  }
  slurm::Words arguments = client::backend_arguments(choice);
  if (compilers) arguments.push_back(fmt::format("--compilers={}", *compilers));
  if (allow_commands) arguments.emplace_back("--allow-commands");
  if (input.compile_only) arguments.emplace_back("--compile-only");
  for (const std::string& target : targets) {
    if (input.compile_only && traits_of(choice.backend).compiles_by_name())
      arguments.push_back("--target=" + named_target(target).processor());
  }
  return arguments;
}

}  // namespace tunefarm
