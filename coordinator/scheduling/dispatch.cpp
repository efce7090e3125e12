#include "coordinator/scheduling/dispatch.h"

#include "coordinator/scheduling/lifecycle.h"
#include "coordinator/scheduling/miopen.h"
#include "coordinator/scheduling/sharding.h"
#include "coordinator/store/budgets.h"
#include "coordinator/store/comparisons.h"
#include "coordinator/store/findings.h"
#include "coordinator/store/jobs.h"
#include "search/finals.h"
#include "spec/solver/manifest.h"
#include "spec/solver/sizes.h"

namespace tunefarm {
namespace {

using message::JobKind;
using message::Wish;

// Compiled batches that may wait for each device. A batch can take twenty times as long to compile as to measure, and
// the backlog must last while the next ones compile; more would only be wasted when a budget ends.
constexpr std::size_t backlog_for_each_device = 32;

// A shard whose configs all have reusable trials makes no job. This bounds how many of those one claim works through.
constexpr int shards_for_each_claim = 64;

// Whether all its solvers compile with their own packages, so that the workers' compilers need not be the same.
bool brings_own_compiler(const Context& context, CampaignId campaign) {
  return std::ranges::all_of(store::campaign_solvers(context.tx, campaign), [&](const store::CampaignSolver& each) {
    return context.cache.solver(context.tx, each.bundle)->kind->compiles_itself;
  });
}

std::optional<WorkSource> work_source_for(const Context& context, const store::Worker& worker,
                                          const message::Claim& claim, const store::Demand& demand) {
  const Roster& roster = context.roster;
  const std::size_t devices = roster.devices_of(demand.target);
  if (claim.wish != Wish::compile) {
    const bool has_device = std::ranges::any_of(worker.devices, [&](const store::Device& device) {
      return device.target_id == demand.target && device.info.target == claim.target;
    });
    if (!has_device || demand.compile_only) return std::nullopt;
    return WorkSource{{demand, worker.runs_commands, claim.time_left},
                      JobKind::benchmark,
                      claim.wish == Wish::measure,
                      &worker,
                      devices,
                      claim.takes_survey};
  }
  const Target& target = context.target(demand.target);
  if (target.backend != claim.target.backend || target.processor() != claim.target.processor()) return std::nullopt;
  const store::Eligibility eligible{demand, worker.runs_commands, claim.time_left};
  if (demand.compile_only) return WorkSource{eligible, JobKind::compile, true, nullptr, roster.compilers()};
  const store::Worker* measurer = roster.measurer_for(demand.target, worker.toolchain.compiler);
  if (measurer == nullptr && worker.runs_commands && devices > 0 && brings_own_compiler(context, demand.campaign))
    measurer = roster.measurer_for(demand.target, std::nullopt);
  if (measurer == nullptr) return std::nullopt;
  const bool has_room = store::benchmark_backlog(context.tx, demand) < backlog_for_each_device * devices;
  return WorkSource{eligible, JobKind::compile, has_room, measurer, std::max(devices, roster.compilers())};
}

// The configs that still need probes. libtunefarm may guess a finalist, or a config of a model, for an untuned shape.
std::vector<std::string> due_probes(const Context& context, const ActiveSearch& search, JobKind kind,
                                    std::vector<std::string> configs, const store::Worker& worker) {
  const Solver& solver = search.instance.solver();
  const bool may_be_guessed = kind == (search.settings.compares ? JobKind::benchmark : JobKind::finals);
  if (!may_be_guessed || !solver.kind->is_checked || solver.kind->has_fixed_shapes ||
      !solver.primitive.checks_any_problem() || has_builtin_code(solver) ||
      !context.target(search.facts.target).traits().runs_kernels()) {
    return {};
  }
  if (solver.is_opaque()) return configs;
  const Problem problem = Problem::from_key(search.facts.problem);
  for (const ProbedConfig& probed : store::finished_probes(context.tx, search.facts.target, solver.version(), configs,
                                                           store::put_toolchain_for(context.tx, solver, worker))) {
    if (has_fixed_fields(problem, probed.fixed_fields)) std::erase(configs, probed.config);
  }
  return configs;
}

void complete(const Context& context, JobKind kind, const store::Worker& worker, message::Shard& shard) {
  const ActiveSearch& search = context.search(shard.search);
  shard.solver = search.facts.bundle;
  search.board.fill_in(shard);
  if (kind != JobKind::benchmark) shard.anchor.reset();
  shard.probes = due_probes(context, search, kind, shard.configs, worker);
  if (kind != JobKind::finals) return;
  shard.launches = finals_launches(search.board, shard.configs.size());
  shard.incumbents = incumbents(context.tx, search);
  shard.every_round = search.settings.compares;
  if (search.settings.compares) shard.pinned_build = store::pinned_build(context.tx, shard.search);
}

message::Job describe(const Context& context, const Member& member, const store::Job& job) {
  const ActiveSearch& first = context.search(job.wanted.front().search);
  message::Job described{.lease = job.lease,
                         .kind = job.kind,
                         .problem = first.facts.problem,
                         .target = context.target(first.facts.target),
                         .seed = input_seed(first, job),
                         .timing_mode = first.settings.timing_mode,
                         .racing = first.settings.racing,
                         .run_timeout = first.settings.run_timeout,
                         .compile_timeout = first.settings.compile_timeout,
                         .defer_scratch = job.kind == JobKind::benchmark && !job.deferred && first.defers_scratch()};
  for (const auto& [search, config] : job.wanted) {
    if (described.shards.empty() || described.shards.back().search != search) {
      described.shards.push_back({.search = search});
    }
    described.shards.back().configs.push_back(config);
  }
  for (message::Shard& shard : described.shards) complete(context, job.kind, member.worker, shard);
  if (job.kind == JobKind::finals && first.settings.is_limited()) {
    const Ledger ledger = store::ledger_for(context.tx, job.finals);
    if (ledger.awaits_finals)
      described.allowance = ledger.finals_allowance(context.roster.devices_of(first.facts.target));
  }
  provider_of(described.target).complete_job(context, described);
  return described;
}

Millis time_for(const Context& context, const store::Job& job) {
  if (job.has_library_search()) {
    return time_for_library_search(miopen_limits(context, context.search(job.wanted.front().search)),
                                   job.longest_attempt);
  }
  std::map<SearchId, std::size_t> counts;
  for (const store::Candidate& candidate : job.wanted) ++counts[candidate.search];
  Millis time{0};
  for (const auto& [search, count] : counts) time += time_for_configs(count, context.search(search).costs);
  return time;
}

// Whether the worker has time for the job. If not, the job is divided, or reserved for a worker with more time.
bool fits(const Context& context, const store::Job& job, std::optional<Millis> time_left) {
  if (!time_left) return true;
  const Millis needed = time_for(context, job);
  if (needed <= *time_left) return true;
  const std::size_t fitting = configs_within(time_left, context.search(job.wanted.front().search).costs);
  if (job.is_divisible() && !job.twin && fitting > 0 && fitting < job.wanted.size()) {
    const auto cut = job.wanted.begin() + static_cast<std::ptrdiff_t>(fitting);
    store::divide_job(context.tx, job.lease.job, {{job.wanted.begin(), cut}, {cut, job.wanted.end()}});
  } else {
    store::require_time(context.tx, job.lease.job, needed);
  }
  return false;
}

store::LeaseTerms lease_terms(const Context& context, const Member& member, const store::Job& job) {
  store::LeaseTerms terms{member.worker.id, context.lease_term};
  // A job that has failed may have killed its worker, so it is never copied to a second one.
  if (job.kind == JobKind::benchmark && job.is_divisible() && !job.twin && job.failures == 0) {
    terms.overdue_after = straggler_timeout(job.wanted.size(), context.search(job.wanted.front().search).costs);
  }
  return terms;
}

message::Job lease(const Context& context, const Member& member, store::Job job, JobKind wanted) {
  if (job.kind == JobKind::compile) job.kind = wanted;
  job.lease = store::lease_job(context.tx, job, lease_terms(context, member, job));
  return describe(context, member, job);
}

// Queues the job instead, if the worker has no time for it.
std::optional<message::Job> lease_new(const Context& context, const Member& member, store::Job job,
                                      const store::Eligibility& eligible) {
  if (eligible.time_left && time_for(context, job) > *eligible.time_left) {
    store::queue_job(context.tx, job.finals, job.kind, job.candidates);
    return std::nullopt;
  }
  job.lease = store::add_leased_job(context.tx, job, lease_terms(context, member, job));
  context.reads.count_new_job(eligible.demand);
  return describe(context, member, job);
}

std::optional<message::Job> lease_queued(const Context& context, const Member& member, const WorkSource& source) {
  sql::Transaction& tx = context.tx;
  if (!context.reads.has_queued_job(source.eligible.demand)) return std::nullopt;
  std::vector kinds{source.kind};
  if (source.kind == JobKind::benchmark) kinds.push_back(JobKind::finals);
  if (source.takes_survey) kinds.push_back(JobKind::survey);
  if (source.kind == JobKind::benchmark && source.may_make_jobs) kinds.push_back(JobKind::compile);
  const auto peers = context.roster.peers(source.eligible.demand.target, source.kind == JobKind::compile);
  while (const auto id = store::next_queued_job(tx, source.eligible, kinds, member.worker.id, peers)) {
    const store::Job job = store::find_job(tx, *id).value();
    if (job.wanted.empty()) {
      // Its last worker stored every trial, and was lost before it reported the end.
      store::cancel_job(tx, *id);
      advance_finals(context, job.finals);
    } else if (fits(context, job, source.eligible.time_left)) {
      return lease(context, member, job, source.kind);
    }
  }
  return std::nullopt;
}

std::optional<message::Job> lease_copy(const Context& context, const Member& member,
                                       const store::Eligibility& eligible) {
  if (!context.reads.has_straggler(eligible.demand)) return std::nullopt;
  const std::optional<JobId> id = store::next_straggler(context.tx, eligible, member.worker.id);
  if (!id) return std::nullopt;
  store::Job job = store::find_job(context.tx, *id).value();
  if (job.wanted.empty() || (eligible.time_left && time_for(context, job) > *eligible.time_left)) return std::nullopt;
  // From the other end, so that the two meet halfway.
  std::ranges::reverse(job.wanted);
  const JobId copy = store::queue_job(context.tx, job.finals, job.kind, job.wanted, job.deferred);
  store::pair_jobs(context.tx, *id, copy);
  return lease(context, member, store::find_job(context.tx, copy).value(), job.kind);
}

}  // namespace

std::optional<message::Job> dispatch(const Context& context, Member& member, const message::Claim& claim) {
  if (claim.time_left) {
    if (!(std::chrono::abs(*claim.time_left) < std::chrono::years{100}))
      throw InputError{"the claim's time left is impossible"};
    store::note_time_left(context.tx, member.worker.id, *claim.time_left);
  }
  std::vector<store::Eligibility> idle;
  for (const store::Demand& demand : context.reads.demands()) {
    const std::optional<WorkSource> source = work_source_for(context, member.worker, claim, demand);
    if (!source) continue;
    const bool is_backing_off = Clock::now() < member.backoff_until;
    if (is_backing_off && context.roster.has_healthy_peer(demand.target, source->kind == JobKind::compile)) continue;
    if (source->kind == JobKind::benchmark) idle.push_back(source->eligible);
    for (int shards = 0;; ++shards) {
      if (auto job = lease_queued(context, member, *source)) return job;
      if (!source->may_make_jobs || shards == shards_for_each_claim) break;
      // New jobs would pile up behind the one that this worker has no time for.
      if (context.reads.has_queued_job(demand) && store::has_job_too_long(context.tx, source->eligible)) break;
      auto cut = cut_shard(context, member, *source);
      if (auto* shard = std::get_if<store::Job>(&cut)) {
        if (auto job = lease_new(context, member, std::move(*shard), source->eligible)) return job;
        continue;
      }
      const ShardOutcome outcome = std::get<ShardOutcome>(cut);
      // The worker asks again at once. Serving it from a later demand would skip this demand's turn.
      if (outcome == ShardOutcome::model_pending) return std::nullopt;
      if (outcome == ShardOutcome::nothing) break;
    }
  }
  for (const store::Eligibility& eligible : idle) {
    if (auto job = lease_copy(context, member, eligible)) return job;
  }
  return std::nullopt;
}

}  // namespace tunefarm
