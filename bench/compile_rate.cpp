// A campaign of one solver on 20 shapes, against one compile call for each (shape, config) that it tried, on the same
// cores. GemmTiled takes its sizes as arguments, and ConvImplicitGemm has them compiled in.
// For a GPU, the campaign only compiles. For `host` it has the default settings, so it also measures.
// usage: bench-compile-rate [TARGET [CONFIGS|all [SOLVER]]]

#include <sys/resource.h>

#include <future>
#include <set>
#include <thread>

#include "bench/programs.h"
#include "spec/solver/instance.h"
#include "spec/solver/manifest.h"
#include "worker/agent/executor_process.h"

namespace tunefarm {
namespace {

// The small ones rule out some configs, so the shapes do not all have the same space.
constexpr std::array batch_sizes{1, 2, 4, 8, 12, 16, 24, 32, 48, 64, 80, 96, 128, 160, 192, 256, 320, 384, 448, 512};

struct Subject {
  std::string_view solver;
  std::string_view problem;  // With a place for the batch size.
};
constexpr std::array subjects{Subject{"GemmTiled", "gemm m={} n=128 k=128"},
                              Subject{"ConvImplicitGemm", "256-14-14-3x3-256-14-14-{}-1x1-1x1-1x1-0-NCHW-FP32-F"}};

struct Setup {
  Subject subject;
  Target target;
  std::string configs;
  unsigned cores = std::thread::hardware_concurrency();
  ScratchFolder folder;

  [[nodiscard]] bool measures() const { return !target.traits().compiles_by_name(); }
};

struct Cost {
  std::chrono::duration<double> wall;
  std::chrono::duration<double> cpu;  // Of the children that have ended, which the store's server is not.
};

Cost cost_of(const std::function<void()>& work) {
  const auto cpu_so_far = [] {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return std::chrono::seconds{usage.ru_utime.tv_sec + usage.ru_stime.tv_sec} +
           std::chrono::microseconds{usage.ru_utime.tv_usec + usage.ru_stime.tv_usec};
  };
  const auto start = Clock::now();
  const auto cpu_before = cpu_so_far();
  work();
  return {Clock::now() - start, cpu_so_far() - cpu_before};
}

std::string tunefarm(const Setup& setup, std::vector<std::string> arguments) {
  arguments.insert(arguments.end(), {"--state", setup.folder.path() / "state"});
  return run_tunefarm(std::move(arguments));
}

// From a new store to the export.
void run_farm(const Setup& setup) {
  std::string problems;
  for (const int size : batch_sizes)
    problems += fmt::format("'{}', ", fmt::format(fmt::runtime(setup.subject.problem), size));
  const fs::path campaign = setup.folder.path() / "campaign.toml";
  write_file(campaign, fmt::format("solvers = ['{}']\nproblems = [{}]\n", setup.subject.solver, problems));
  std::vector<std::string> arguments{
      "run", campaign, "--out", setup.folder.path(), "--workers", std::to_string(setup.cores)};
  arguments.insert(arguments.end(), {"--backend", std::string{name_of(setup.target.backend)}});
  if (!setup.measures()) arguments.insert(arguments.end(), {"--compile-only", "--target", setup.target.processor()});
  if (setup.configs != "all") arguments.insert(arguments.end(), {"--max-configs", setup.configs});
  tunefarm(setup, std::move(arguments));
}

// One for each (shape, config) that the farm tried. The references are left out.
std::vector<Program> programs_of_farm(const Setup& setup) {
  std::set<std::pair<std::string, std::string>> tried;
  // Both tables start with the problem, the solver and the quoted config.
  const fs::path table = setup.folder.path() / (setup.measures() ? "trials.csv" : "code-objects.csv");
  if (setup.measures()) write_file(table, tunefarm(setup, {"trials", "--csv"}));
  for_each_line(table, [&](std::string_view line, long /*number*/) {
    const std::vector<std::string_view> fields = split(line, ',');
    if (fields.size() > 2 && fields[1] == setup.subject.solver) tried.emplace(fields[0], split(line, '"').at(1));
  });
  const auto solver = std::ranges::find(builtin_solvers(), setup.subject.solver, &Solver::id);
  std::vector<Program> programs;
  for (const auto& [problem, config] : tried) {
    const Instance instance{*solver, Problem::from_key(problem), setup.target};
    programs.push_back(instance.program(instance.parse_config(config).value()));
  }
  return programs;
}

// Only the compiles, in processes that stay loaded: no store, no network.
void compile_one_by_one(const Setup& setup, const std::vector<Program>& programs) {
  std::atomic<std::size_t> next = 0;
  const auto compile = [&] {
    worker::ExecutorProcess compiler{worker::executor_command({setup.target.backend}, setup.folder.path())};
    const std::atomic<bool> never = false;
    for (std::size_t i = next++; i < programs.size(); i = next++) {
      worker::Answer answer = compiler.ask(executor::Compile{setup.target, programs[i].source, programs[i].variant},
                                           std::chrono::minutes{5}, never);
      if (worker::reply_as<executor::Compiled>(answer) == nullptr) throw Error{"a config did not compile"};
    }
  };
  std::vector<std::future<void>> threads;
  for (unsigned core = 0; core < setup.cores; ++core) threads.push_back(std::async(std::launch::async, compile));
  for (std::future<void>& thread : threads) thread.get();
}

void compare(const Setup& setup) {
  const Cost farm = cost_of([&] { run_farm(setup); });
  const std::vector<Program> programs = programs_of_farm(setup);
  const Cost baseline = cost_of([&] { compile_one_by_one(setup, programs); });
  std::set<Hash> distinct;
  for (const Program& program : programs) distinct.insert(build_key(program, setup.target, {}));
  fmt::print("{} on {} shapes, for {}, on {} cores: {} configs, {} distinct programs\n", setup.subject.solver,
             batch_sizes.size(), setup.target.processor(), setup.cores, programs.size(), distinct.size());
  fmt::print("  one call for each: {:6.1f} s, {:6.1f} s of CPU\n", baseline.wall.count(), baseline.cpu.count());
  fmt::print("  tunefarm run:      {:6.1f} s, {:6.1f} s of CPU: {:.2f} times as fast, {:.2f} by CPU\n",
             farm.wall.count(), farm.cpu.count(), baseline.wall / farm.wall, baseline.cpu / farm.cpu);
}

}  // namespace
}  // namespace tunefarm

int main(int argc, char** argv) try {
  using namespace tunefarm;
  const std::string name = argc > 1 ? argv[1] : "gfx90a";
  const Target target = name == "host" ? worker::describe({Backend::host}).devices.at(0).target : named_target(name);
  for (const Subject& subject : subjects) {
    if (argc <= 3 || subject.solver == argv[3]) compare({subject, target, argc > 2 ? argv[2] : "8"});
  }
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
