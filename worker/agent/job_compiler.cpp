#include "worker/agent/job_compiler.h"

#include "common/base/text.h"
#include "spec/solver/manifest.h"
#include "spec/solver/outside_files.h"
#include "spec/solver/sizes.h"
#include "worker/agent/policy.h"
#include "worker/agent/runner.h"
#include "worker/agent/steps.h"

namespace tunefarm::worker {
namespace {

// A line for the end of the solver's sources, where their hashes do not say what a compiler would read. It keeps one
// search's builds and references from serving another.
std::string salt_for(const Solver& solver, const message::Shard& shard) {
  const std::optional<std::string> changed = changed_outside_file(solver);
  // An old system DB's code is not compiled, but its reference is, with whatever headers there are today.
  if (changed && !shard.pinned_build) {
    throw Error{"{} is not on this worker as it was when {} was submitted; install the same file, or submit again",
                *changed, solver.id};
  }
  return changed || (solver.is_opaque() && solver.kind->is_compiled)
             ? fmt::format("// Search {}\n", number_of(shard.search))
             : "";
}

Hash setup_identity(const BuiltJob& built, const Solver& solver, const Config& config, std::string_view salt) {
  Hasher hasher;
  hasher.add(built.problem.key).add(solver.primitive.hash.hex).add(std::to_string(built.held->job.seed)).add(salt);
  hasher.add(solver.kind->key);
  if (solver.python) hasher.add(solver.content_hash.hex).add(join(solver.python->packages, " "));
  for (const std::string& name : solver.primitive.depends_on) {
    const auto position = std::ranges::find(solver.params, name, &ParamSpec::name) - solver.params.begin();
    hasher.add(serialize({config.at(position)}));
  }
  return hasher.finish();
}

// Each set of stronger inputs costs round trips to Python, and there may be hundreds. Only finalists get all of them,
// on the shape that is tuned.
std::size_t most_sets_for(const Solver& solver, const BuiltJob& built) {
  constexpr std::size_t in_search = 6;
  constexpr std::size_t on_awkward_shape = 32;
  const message::Job& job = built.held->job;
  if (!solver.python) return SIZE_MAX;
  if (built.problem.key != job.problem) return on_awkward_shape;
  if (solver.kind->has_fixed_shapes) return in_search;
  return job.kind == message::JobKind::finals || solver.kind->is_compiled ? SIZE_MAX : in_search;
}

std::vector<std::string> with_anchor_first(const message::Shard& shard) {
  std::vector<std::string> configs = shard.configs;
  if (!shard.anchor) return configs;
  std::erase(configs, shard.anchor->config);
  configs.insert(configs.begin(), shard.anchor->config);
  return configs;
}

Buildable plan_config(const Instance& instance, const Config& config) {
  try {
    return {instance.program(config)};
  } catch (const InputError& error) {
    return {.rejection = Rejection{Fault::cannot_launch, shorten(error.what(), longest_log)}};
  }
}

void group_by_reference(BuiltJob& built) {
  std::ranges::stable_sort(built.candidates, {}, [&](const Candidate& candidate) {
    return std::ranges::find(built.setups, built.setups[candidate.setup].identity, &Setup::identity);
  });
}

std::vector<Buildable*> programs_of(BuiltJob& built) {
  std::vector<Buildable*> programs;
  for (Candidate& candidate : built.candidates) programs.push_back(&candidate.code);
  for (Setup& setup : built.setups) {
    if (setup.reference) programs.push_back(&*setup.reference);
    for (Voter& voter : setup.voters) programs.push_back(&voter.code);
  }
  return programs;
}

bool needs_gpu(const Buildable& code) {
  return code.rejection && code.rejection->log.starts_with(executor::host_cannot_run);
}

// Whether it shows that some configs get past what only a GPU has.
bool gives_hope(const Buildable& code) {
  return code.build || !(needs_gpu(code) || (code.rejection && code.rejection->fault == Fault::cannot_launch));
}

}  // namespace

JobCompiler::JobCompiler(Builder& builder, std::string why_no_kernels, bool allow_commands, BuildMemory& memory,
                         Outbox& outbox)
    : builder_{builder},
      why_no_kernels_{std::move(why_no_kernels)},
      allow_commands_{allow_commands},
      memory_{memory},
      outbox_{outbox} {}

std::optional<BuiltJob> JobCompiler::run(const std::shared_ptr<HeldJob>& held) {
  BuiltJob built{.held = held, .closing = {.lease = held->job.lease, .end = message::JobEnd::done}};
  try {
    built.problem = Problem::from_key(held->job.problem);
    for (std::size_t shard = 0; shard < held->job.shards.size(); ++shard)
      plan_shard(built, shard, with_anchor_first(held->job.shards[shard]));
  } catch (const InputError& error) {
    throw Impossible{"{}", error.what()};
  }
  group_by_reference(built);
  build(*held, programs_of(built));
  for (const Setup& setup : built.setups) {
    if (setup.reference) built.candidates.front().code.spent += setup.reference->spent;
  }
  refuse_gpu_only_solver(built);
  settle(built);
  for (const Setup& setup : built.setups) {
    if (setup.reference && setup.reference->rejection) {
      throw Impossible{"the reference was rejected with {}", explain(*setup.reference->rejection)};
    }
  }
  build_probes(built);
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

Instance JobCompiler::instance_for(const BuiltJob& built, std::size_t shard) {
  const message::Job& job = built.held->job;
  return {fetch_solver(job.shards[shard].solver), built.problem, job.target};
}

std::shared_ptr<const std::vector<Tensor>> JobCompiler::tensors_for(const BuiltJob& built, const Instance& instance) {
  const message::Job& job = built.held->job;
  if (job.kind == message::JobKind::compile) return nullptr;
  // The cache is by primitive, and would give it those of another solver.
  if (!instance.is_checked()) return std::make_shared<const std::vector<Tensor>>();
  const Hash key =
      Hasher{}.add(built.problem.key).add(instance.solver().primitive.hash.hex).add(job.target.describe()).finish();
  if (auto tensors = memory_.tensors.find(key)) return tensors;
  auto tensors = std::make_shared<const std::vector<Tensor>>(instance.tensors_with_data());
  std::size_t bytes = 0;
  for (const Tensor& tensor : *tensors) {
    bytes += sizeof tensor + (tensor.content ? tensor.bytes() : 0) + (tensor.expected ? tensor.bytes() : 0);
  }
  memory_.tensors.insert(key, tensors, bytes);
  return tensors;
}

void JobCompiler::plan_shard(BuiltJob& built, std::size_t shard, std::span<const std::string> configs) {
  const message::Job& job = built.held->job;
  const Instance instance = instance_for(built, shard);
  const Solver& solver = instance.solver();
  if (instance.obstacle()) throw Impossible{"{} does not apply: {}", solver.id, *instance.obstacle()};
  if (solver.kind->is_compiled && !why_no_kernels_.empty()) throw Error{"{}", why_no_kernels_};
  const bool compiles_itself = solver.kind->compiles_itself && solver.is_compiled_for(job.target);
  if (solver.needs_trust() && !allow_commands_ && (job.kind != message::JobKind::compile || compiles_itself)) {
    throw Error{"{} runs a command or Python, and this worker was started without --allow-commands", solver.id};
  }
  const auto tensors = tensors_for(built, instance);
  std::map<Hash, std::size_t> setups;
  const message::Shard& planned = job.shards[shard];
  const std::string salt = salt_for(solver, planned);
  std::shared_ptr<const executor::PythonPlan> python;
  if (compiles_itself)
    python = std::make_shared<executor::PythonPlan>(python_plan(solver, built.problem, job, {}).value());
  const auto plan = [&](const Config& config, bool is_built_ahead) {
    Buildable code = plan_config(instance, config);
    code.program.source.text.data += salt;
    if (python && is_built_ahead) std::tie(code.compiled_by, code.python) = std::tie(solver.kind, python);
    return code;
  };
  for (const std::string& perf_config : configs) {
    const std::optional<Config> config = instance.parse_config(perf_config);
    if (!config) throw Error{"'{}' is not a valid config of {} for this problem", perf_config, solver.id};
    const auto [entry, is_new] = setups.emplace(setup_identity(built, solver, *config, salt), built.setups.size());
    if (is_new) {
      Setup& setup = built.setups.emplace_back(Setup{.identity = entry->first,
                                                     .tensors = tensors,
                                                     .tolerance = instance.tolerance(),
                                                     .checks = instance.checks(),
                                                     .solver = fetch_solver(planned.solver)});
      setup.checks.other_inputs = job.kind == message::JobKind::finals;
      setup.checks.most_sets = most_sets_for(solver, built);
      // A recording has nothing to verify, and would take a reference with a config's macros for that config.
      auto reference = job.target.traits().hardware == Hardware::recording ? std::nullopt : instance.reference(*config);
      if (reference) setup.reference.emplace(Buildable{std::move(*reference)}).program.source.text.data += salt;
      // The later voters are seldom heard, and then compile as they run.
      for (const Config& voter :
           solver.primitive.is_by_agreement ? choose_voters(instance.space()) : std::vector<Config>{})
        setup.voters.push_back(
            {serialize(voter), plan(voter, setup.voters.size() < executor::Agreement::unanimous_enough)});
    }
    built.candidates.push_back({shard, entry->second, perf_config, plan(*config, true),
                                std::ranges::count(planned.configs, perf_config) == 0});
    built.candidates.back().code.pinned = planned.pinned_build;
  }
}

void JobCompiler::build_probes(BuiltJob& built) {
  const message::Job& job = built.held->job;
  std::map<std::string, BuiltJob> shapes;
  for (const Candidate& candidate : built.candidates) {
    const message::Shard& shard = job.shards[candidate.shard];
    if (std::ranges::count(shard.probes, candidate.config) == 0) continue;
    const auto problems = awkward_problems(fetch_solver(shard.solver), built.problem, job.target, candidate.config);
    message::Probe& probe = built.closing.probes.emplace_back(
        message::Probe{shard.search, candidate.config, fixed_fields(built.problem, problems)});
    for (const Problem& problem : problems) {
      BuiltJob& shape = shapes.try_emplace(problem.key, BuiltJob{built.held, problem}).first->second;
      try {
        plan_shard(shape, candidate.shard, {&candidate.config, 1});
      } catch (const InputError& error) {
        probe.failure = {Fault::cannot_launch, fmt::format("{}: {}", problem.key, error.what())};
      }
    }
  }
  std::vector<Buildable*> programs;
  built.awkward.reserve(shapes.size());
  for (auto& [key, shape] : shapes) {
    group_by_reference(shape);
    std::ranges::copy(programs_of(built.awkward.emplace_back(std::move(shape))), std::back_inserter(programs));
  }
  build(*built.held, programs);
}

void JobCompiler::build(const HeldJob& held, std::span<Buildable* const> programs) {
  const Target& target = held.job.target;
  std::vector<Buildable*> compilable;
  for (Buildable* code : programs) {
    if (!code->rejection) code->rejection = check_launches(code->program, {}, target);
    if (!code->rejection && (!code->program.launches.empty() || code->compiled_by != nullptr))
      compilable.push_back(code);
  }
  builder_.build(held, compilable);
  for (Buildable* code : compilable) {
    if (code->build) code->rejection = check_launches(code->program, code->build->kernels, target);
  }
}

// Says once what would else be said for every config. The job's configs are too few to tell, as a parameter may switch
// such code off, so a cross-section of the space must fail in the same way.
void JobCompiler::refuse_gpu_only_solver(const BuiltJob& built) {
  const message::Job& job = built.held->job;
  const auto refused = std::ranges::find_if(built.candidates, needs_gpu, &Candidate::code);
  if (refused == built.candidates.end() || job.kind == message::JobKind::finals || job.shards[0].best) return;
  if (std::ranges::any_of(built.candidates, gives_hope, &Candidate::code)) return;
  const Instance instance = instance_for(built, 0);
  std::vector<Config> configs = cross_section(instance.space());
  if (std::optional<Config> config = instance.default_config()) configs.insert(configs.begin(), std::move(*config));
  for (const Config& config : configs) {
    if (std::ranges::count(built.candidates, serialize(config), &Candidate::config) > 0) continue;
    Buildable code = plan_config(instance, config);
    build(*built.held, std::array{&code});
    if (gives_hope(code)) return;
  }
  throw Impossible{"{}", refused->code.rejection->log};
}

// Takes out the candidates that this job will not measure.
void JobCompiler::settle(BuiltJob& built) {
  const message::Job& job = built.held->job;
  std::vector<message::Trial> rejected;
  for (Candidate& candidate : std::exchange(built.candidates, {})) {
    const Buildable& code = candidate.code;
    const bool uses_scratch = code.build && code.build->uses_scratch();
    if (code.rejection) {
      rejected.push_back(make_trial(job, candidate, *code.rejection, ""));
    } else if (job.kind == message::JobKind::compile ||
               (job.kind == message::JobKind::benchmark && job.defer_scratch && uses_scratch && !candidate.anchor)) {
      built.closing.compiled.push_back({job.shards[candidate.shard].search, candidate.config,
                                        code.build ? code.build->key : Hash{}, uses_scratch, code.spent});
    } else {
      built.candidates.push_back(std::move(candidate));
    }
  }
  // An anchor is worth nothing by itself.
  if (std::ranges::all_of(built.candidates, &Candidate::anchor)) built.candidates.clear();
  if (job.kind == message::JobKind::finals) {
    built.closing.trials = std::move(rejected);
  } else if (!rejected.empty()) {
    outbox_.post(message::Report{.lease = job.lease, .trials = std::move(rejected)});
  }
}

}  // namespace tunefarm::worker
