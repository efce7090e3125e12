
#include "common/base/text.h"
#include "miopen/provider/fin_files.h"
#include "miopen/provider/log_reading.h"
#include "miopen/provider/tasks.h"
#include "spec/problem/conv_keys.h"

namespace tunefarm::miopen {
namespace {

// A perf compile holds the kernels of every config.
constexpr std::size_t largest_fin_output = std::size_t{2} << 30;

struct FinAnswer {
  FinResult result;
  ProgramOutput printed;
};

// One job for each process, because a crash loses them all.
FinAnswer ask_fin(const Launcher& launcher, const std::string& program, const FinJob& job,
                  const std::optional<MiopenLimits>& limits = {}) {
  const fs::path input = launcher.folder() / "fin-input.json";
  const fs::path output = launcher.folder() / "fin-output.json";
  write_file(input, write_fin_job(job));
  write_file(output, "");
  Words settings = limits ? search_settings(*limits) : Words{};
  // Fin empties the kernel cache.
  settings.insert(settings.end(), {"MIOPEN_DEBUG_IMPLICIT_GEMM_FIND_ALL_SOLUTIONS=1", launcher.own_cache()});
  FinAnswer answer{.printed = launcher.run({program, "-i", input, "-o", output}, settings,
                                           limits ? search_time(*limits) : Millis{})};
  answer.printed.check_status();
  try {
    answer.result = read_fin_result(read_file(output, largest_fin_output), job.step);
  } catch (const InputError& error) {
    answer.printed.fail(Fault::launch_failed,
                        fmt::format("exited with status 0, but its output cannot be used: {}", error.what()));
  }
  if (const std::string& key = answer.result.key; !key.empty() && key != launcher.problem()) {
    answer.printed.fail(Fault::launch_failed, fmt::format("calls this problem {}", key));
  }
  return answer;
}

FinJob job_for(const Launcher& launcher, FinStep step) {
  return {step, from_find_key(launcher.problem()), launcher.gpu().info.target.arch,
          launcher.gpu().info.target.compute_units};
}

// A solver that the compile step fails on, as it does on some old ones, is left for the eval step to compile.
FinAnswer compile_and_evaluate(const Launcher& launcher, FinStep compile, FinJob job,
                               const std::optional<MiopenLimits>& limits = {}) {
  if (const std::string& compiler = launcher.install().programs.fin_compiler; !compiler.empty()) {
    FinJob compiling = job;
    compiling.step = compile;
    FinAnswer compiled = ask_fin(launcher, compiler, compiling, limits);
    for (FinEntry& entry : compiled.result.entries) {
      const auto asked = std::ranges::find(job.entries, entry.solver, &FinEntry::solver);
      if (entry.succeeded && asked != job.entries.end()) *asked = std::move(entry);
    }
  }
  return ask_fin(launcher, launcher.install().programs.fin, job, limits);
}

void check_names(const FinAnswer& list, const std::vector<std::string>& asked) {
  const Words known = strings_of(list.result.solvers, &FinSolver::name);
  for (const std::string& name : asked) {
    if (std::ranges::count(known, name) > 0) continue;
    throw Failure{Fault::cannot_launch, fmt::format("this MIOpen has no solver '{}'; {}", name, suggest(name, known))};
  }
}

std::vector<MiopenOffer> with_tunability(std::vector<MiopenOffer> offers, const std::vector<FinSolver>& solvers) {
  for (MiopenOffer& offer : offers) {
    const auto solver = std::ranges::find(solvers, offer.solver, &FinSolver::name);
    if (solver == solvers.end() || !solver->tunable) offer.configs.emplace();
  }
  return offers;
}

}  // namespace

void check_fin(const Launcher& launcher) {
  for (const std::string& program : {launcher.install().programs.fin, launcher.install().programs.fin_compiler}) {
    if (program.empty()) continue;
    const FinAnswer list = ask_fin(launcher, program, {FinStep::get_solvers});
    if (list.result.solvers.empty()) list.printed.fail(Fault::launch_failed, "lists no solver");
  }
  if (launcher.install().programs.fin.empty()) return;
  // Fin refuses a job for another architecture than its GPU's, and a build may lack this one's kernels.
  FinJob job = job_for(launcher, FinStep::find_eval);
  job.entries = {{std::string{executor::miopen_test_solver}}};
  const auto [result, printed] = compile_and_evaluate(launcher, FinStep::find_compile, job);
  if (std::ranges::none_of(result.entries, &FinEntry::succeeded))
    printed.fail(Fault::launch_failed, "cannot time a tiny convolution on " + job.arch);
}

std::vector<MiopenOffer> survey_with_fin(const Launcher& launcher, const MiopenSurvey& task) {
  const FinAnswer list = ask_fin(launcher, launcher.install().programs.fin, {FinStep::get_solvers});
  check_names(list, task.solvers);
  const std::string& compiler = launcher.install().programs.fin_compiler;
  // The build for a GPU cannot tell which solvers apply, and aborts on one that does not.
  if (compiler.empty()) return with_tunability(survey_with_find(launcher, task), list.result.solvers);
  const Words applicable = ask_fin(launcher, compiler, job_for(launcher, FinStep::applicability)).result.applicable;
  FinJob job = job_for(launcher, FinStep::find_eval);
  job.dynamic_only = task.dynamic_only;
  for (const FinSolver& solver : list.result.solvers) {
    const bool is_asked = task.solvers.empty() || std::ranges::count(task.solvers, solver.name) > 0;
    if (is_asked && std::ranges::count(applicable, solver.name) > 0 && (solver.dynamic || !task.dynamic_only)) {
      job.entries.push_back({solver.name});
    }
  }
  if (job.entries.empty()) return {};

  const FinAnswer evaluated = compile_and_evaluate(launcher, FinStep::find_compile, job);
  constexpr auto no_solution = names("Not Applicable", "Not Dynamic", "Empty Solver", "Skip Fused");
  std::vector<MiopenOffer> offers;
  for (const FinEntry& entry : evaluated.result.entries) {
    if (entry.algorithm.empty() || std::ranges::count(no_solution, entry.reason) > 0) continue;
    // One that Fin could not time stays in, so that the verdict on its default is stored.
    const bool knows_config = entry.succeeded && is_miopen_config(entry.config);
    offers.push_back(
        {entry.solver, entry.algorithm, knows_config ? entry.config : "", entry.time, entry.workspace_bytes});
  }
  return with_tunability(std::move(offers), list.result.solvers);
}

std::optional<std::string> search_with_fin(const Launcher& launcher, const MiopenSearch& task) {
  FinJob job = job_for(launcher, FinStep::perf_eval);
  job.entries = {{task.solver}};
  const auto [result, printed] = compile_and_evaluate(launcher, FinStep::perf_compile, job, task.limits);
  const auto entry = std::ranges::find(result.entries, task.solver, &FinEntry::solver);
  if (entry == result.entries.end()) printed.fail(Fault::launch_failed, "has no result for " + task.solver);
  if (!entry->succeeded) printed.fail(Fault::launch_failed, "did not tune it: " + entry->reason);
  check_search(printed, task.solver);
  return entry->config.empty() ? std::nullopt : std::optional{entry->config};
}

}  // namespace tunefarm::miopen
