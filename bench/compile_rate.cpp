// Configs compiled each second for a GPU: by the whole farm, and by one hiprtc call for each config on the same cores.
// usage: bench-compile-rate [TARGET [CONFIGS]]

#include <future>
#include <thread>

#include "bench/programs.h"
#include "common/base/text.h"
#include "spec/solver/instance.h"
#include "spec/solver/manifest.h"
#include "worker/agent/executor_process.h"

namespace tunefarm {
namespace {

constexpr auto solver_id = "ConvImplicitGemm";
constexpr auto problem_key = "256-14-14-3x3-256-14-14-128-1x1-1x1-1x1-0-NCHW-FP32-F";

struct Setup {
  std::string target = "gfx90a";
  std::string configs = "96";
  unsigned cores = std::thread::hardware_concurrency();
  ScratchFolder folder;
};

std::string tunefarm(const Setup& setup, std::vector<std::string> arguments) {
  arguments.insert(arguments.end(), {"--state", setup.folder.path() / "state"});
  return run_tunefarm(std::move(arguments));
}

// From the command's start to its end, with the creation of the store and the export.
Millis time_farm(const Setup& setup) {
  const fs::path campaign = setup.folder.path() / "campaign.toml";
  write_file(campaign, fmt::format("solvers = ['{}']\nproblems = ['{}']\n", solver_id, problem_key));
  const auto start = Clock::now();
  tunefarm(setup, {"run", campaign, "--compile-only", "--target", setup.target, "--max-configs", setup.configs,
                   "--workers", std::to_string(setup.cores), "--out", setup.folder.path()});
  return Clock::now() - start;
}

// The very configs that the farm compiled: the quoted third field of its index.
std::vector<Program> programs_of_farm(const Setup& setup) {
  const auto solver = std::ranges::find(builtin_solvers(), solver_id, &Solver::id);
  const Instance instance{*solver, Problem::from_key(problem_key), named_target(setup.target)};
  std::vector<Program> programs;
  for_each_line(setup.folder.path() / "code-objects.csv", [&](std::string_view line, long number) {
    if (number > 1) programs.push_back(instance.program(instance.parse_config(split(line, '"').at(1)).value()));
  });
  return programs;
}

// Only the compiles, in processes that stay loaded: no store, no network.
Millis time_one_by_one(const Setup& setup, const std::vector<Program>& programs) {
  const Target target = named_target(setup.target);
  std::atomic<std::size_t> next = 0;
  const auto compile = [&] {
    worker::ExecutorProcess compiler{worker::executor_command({target.backend}, setup.folder.path())};
    const std::atomic<bool> never = false;
    for (std::size_t i = next++; i < programs.size(); i = next++) {
      worker::Answer answer = compiler.ask(executor::Compile{target, programs[i].source, programs[i].variant},
                                           std::chrono::minutes{5}, never);
      if (worker::reply_as<executor::Compiled>(answer) == nullptr) throw Error{"a config did not compile"};
    }
  };
  const auto start = Clock::now();
  std::vector<std::future<void>> threads;
  for (unsigned core = 0; core < setup.cores; ++core) threads.push_back(std::async(std::launch::async, compile));
  for (std::future<void>& thread : threads) thread.get();
  return Clock::now() - start;
}

}  // namespace
}  // namespace tunefarm

int main(int argc, char** argv) {
  using namespace tunefarm;
  Setup setup;
  if (argc > 1) setup.target = argv[1];
  if (argc > 2) setup.configs = argv[2];
  const Millis farm = time_farm(setup);
  const std::vector<Program> programs = programs_of_farm(setup);
  const Millis baseline = time_one_by_one(setup, programs);
  const auto rate = [&](Millis time) { return 1e3 * static_cast<double>(programs.size()) / time.count(); };
  fmt::print("{} configs of {} for {} on {} cores\n", programs.size(), solver_id, setup.target, setup.cores);
  fmt::print("one call for each config: {:.2f} configs/s\n", rate(baseline));
  fmt::print("tunefarm run --compile-only: {:.2f} configs/s, {:.2f} times as many\n", rate(farm), baseline / farm);
}
