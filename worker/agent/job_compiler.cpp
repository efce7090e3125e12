#include "worker/agent/job_compiler.h"

#include "common/solver/instance.h"
#include "common/solver/manifest.h"
#include "common/text.h"
#include "worker/agent/policy.h"
#include "worker/agent/steps.h"

namespace tunefarm::worker {
namespace {

Setup plan_setup(const Instance& instance, const message::Job& job) {
  const Hash& primitive = instance.solver().primitive.hash;
  Setup setup{.identity = Hasher{}.add(job.problem).add(primitive.hex).add(std::to_string(job.seed)).finish(),
              .tensors = instance.tensors(),
              .tolerance = instance.tolerance()};
  if (auto reference = instance.reference({})) setup.reference = Buildable{std::move(*reference)};
  return setup;
}

Buildable plan_config(const Instance& instance, const std::string& perf_config) {
  const std::optional<Config> config = instance.parse_config(perf_config);
  if (!config) throw Error{"'{}' is not a valid config of {} for this problem", perf_config, instance.solver().id};
  try {
    return {instance.program(*config)};
  } catch (const InputError& error) {
    return {.rejection = Rejection{Fault::cannot_launch, shorten(error.what(), longest_log)}};
  }
}

}  // namespace

JobCompiler::JobCompiler(Command executor, Toolchain toolchain, BuildMemory& memory, Outbox& outbox)
    : builder_{std::move(executor), std::move(toolchain), memory, outbox}, memory_{memory}, outbox_{outbox} {}

std::optional<BuiltJob> JobCompiler::run(const std::shared_ptr<HeldJob>& held) {
  BuiltJob built{.held = held, .closing = {.lease = held->job.lease, .end = message::JobEnd::done}};
  try {
    plan(built);
  } catch (const InputError& error) {
    throw Impossible{"{}", error.what()};
  }
  build(built);
  settle(built);
  for (const Setup& setup : built.setups) {
    if (setup.reference && setup.reference->rejection) {
      throw Impossible{"the reference was rejected with {}", explain(*setup.reference->rejection)};
    }
  }
  if (!built.candidates.empty()) return built;
  outbox_.post(std::move(built.closing));
  return std::nullopt;
}

std::shared_ptr<const Solver> JobCompiler::fetch_solver(const Hash& hash) {
  if (auto solver = memory_.solvers.find(hash)) return solver;
  const Bundle bundle = outbox_.call<message::SolverBundle>(message::FetchSolver{hash}).bundle;
  if (bundle.hash() != hash) throw Error{"the solver bundle {} does not match its hash", hash.hex};
  auto solver = load_solver(bundle);
  memory_.solvers.insert(hash, solver);
  return solver;
}

void JobCompiler::plan(BuiltJob& built) {
  const message::Job& job = built.held->job;
  const Problem problem = Problem::from_key(job.problem);
  for (std::size_t shard = 0; shard < job.shards.size(); ++shard) {
    const Instance instance{fetch_solver(job.shards[shard].solver), problem, job.target};
    if (instance.obstacle()) throw Impossible{"{} does not apply: {}", instance.solver().id, *instance.obstacle()};
    built.setups.push_back(plan_setup(instance, job));
    for (const std::string& config : job.shards[shard].configs) {
      built.candidates.push_back({shard, config, plan_config(instance, config)});
    }
  }
}

void JobCompiler::build(BuiltJob& built) {
  const Target& target = built.held->job.target;
  std::vector<Buildable*> programs;
  const auto add = [&](Buildable& code) {
    if (!code.rejection) code.rejection = check_launches(code.program, {}, target);
    if (!code.rejection) programs.push_back(&code);
  };
  for (Candidate& candidate : built.candidates) add(candidate.code);
  for (Setup& setup : built.setups) {
    if (setup.reference) add(*setup.reference);
  }
  builder_.build(*built.held, programs);
  for (Buildable* code : programs) {
    if (code->build) code->rejection = check_launches(code->program, code->build->kernels, target);
  }
}

// Takes out the candidates that this job will not measure.
void JobCompiler::settle(BuiltJob& built) {
  const message::Job& job = built.held->job;
  std::vector<message::Trial> rejected;
  for (Candidate& candidate : std::exchange(built.candidates, {})) {
    const Buildable& code = candidate.code;
    if (code.rejection) {
      rejected.push_back(make_trial(job, candidate, *code.rejection, ""));
    } else if (job.kind == message::JobKind::compile ||
               (job.kind == message::JobKind::benchmark && job.defer_scratch && code.build->uses_scratch())) {
      built.closing.compiled.push_back({job.shards[candidate.shard].search, candidate.config, code.build->key,
                                        code.build->uses_scratch(), code.spent});
    } else {
      built.candidates.push_back(std::move(candidate));
    }
  }
  if (job.kind == message::JobKind::finals) {
    built.closing.trials = std::move(rejected);
  } else if (!rejected.empty()) {
    outbox_.post(message::Report{.lease = job.lease, .trials = std::move(rejected)});
  }
}

}  // namespace tunefarm::worker
