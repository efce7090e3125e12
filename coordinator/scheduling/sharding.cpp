#include "coordinator/scheduling/sharding.h"

#include "coordinator/scheduling/advice.h"
#include "coordinator/scheduling/lifecycle.h"
#include "coordinator/scheduling/miopen.h"
#include "coordinator/store/budgets.h"
#include "coordinator/store/trials.h"
#include "search/allocation.h"

namespace tunefarm {
namespace {

// Under a budget, the most valuable first; otherwise the least crowded. A worker stays with its search, whose reference
// it has already run, unless another is worth twice as much.
void sort_for(const Roster& roster, const Member& member, std::vector<store::OpenSearch>& open) {
  const std::optional<double> top = open.front().value;
  if (!open.back().value)
    std::ranges::stable_sort(open, {}, [&](const store::OpenSearch& each) { return roster.working_on(each.id); });
  const auto last = std::ranges::find(open, member.last_search, &store::OpenSearch::id);
  if (last != open.end() && (!last->value || (top && 2 * *last->value >= *top)))
    std::rotate(open.begin(), last, last + 1);
}

// Null if every search is waiting for results or for its model.
ActiveSearch* choose_search(const Context& context, const std::vector<store::OpenSearch>& open,
                            const WorkSource& source) {
  ActiveSearch* second_best = nullptr;
  for (const store::OpenSearch& each : open) {
    ActiveSearch& search = context.search(each.id);
    if (is_held_up(search, source.consumers) || (search.is_unlisted && !source.takes_survey)) continue;
    const bool learns = search.proposer.strategy() == Strategy::model;
    const std::size_t tried = search.board.tried();
    const InFlightLimits limits = in_flight_limits(tried, source.consumers);
    if ((!learns && !each.value) || search.proposer.issued() < tried + limits.soft) return &search;
    if (second_best == nullptr && (!learns || search.proposer.issued() < tried + limits.hard)) second_best = &search;
  }
  return second_best;
}

std::size_t shard_size(const ActiveSearch& search, bool is_shared, const WorkSource& source) {
  const Proposer& proposer = search.proposer;
  // Models and budgets act only between jobs, so their jobs stay small.
  const bool is_steered = proposer.strategy() == Strategy::model || search.settings.is_limited();
  const std::size_t full = std::min(full_job_size(search.costs), is_steered ? usual_job_size : SIZE_MAX);
  const std::size_t fitting = std::max<std::size_t>(1, configs_within(source.eligible.time_left, search.costs));
  const std::size_t size =
      job_size(is_shared ? proposer.remaining() : UINT64_MAX, source.consumers, std::min(full, fitting));
  // A model learns most from its first results, so its first jobs are smaller, unless the whole search fits in one.
  const bool is_young = proposer.strategy() == Strategy::model && proposer.issued() < 64;
  return is_young && proposer.issued() + proposer.remaining() > size ? std::min<std::size_t>(size, 4) : size;
}

// How many configs the campaign's limits leave for the search's next job; nothing while that turns on jobs that are
// out.
std::optional<std::size_t> affordable_size(const Context& context, const ActiveSearch& search) {
  if (!search.settings.is_limited()) return SIZE_MAX;
  Ledger ledger = store::ledger_for(context.tx, search.facts.finals);
  // The default alone says little of the cost, since the first pass has compiled it.
  const bool is_cost_known = search.costs.trials.count + search.costs.compiles.count > 1;
  const std::optional<Millis> cost = is_cost_known ? search.costs.for_each_config() : std::nullopt;
  const auto affordable = [&] {
    return ledger.affordable_configs(cost, context.roster.devices_of(search.facts.target));
  };
  if (const std::size_t size = affordable(); size > 0) return size;
  const bool has_result =
      ledger.has_record || search.board.best() || (search.settings.compile_only && ledger.awaits_finals);
  if (!has_result && search.proposer.issued() < store::tries_for_a_record) return 1;
  ledger.out = {};
  return affordable() > 0 ? std::nullopt : std::optional<std::size_t>{0};
}

// A model would not take the same path twice, so a longer search starts with what the shorter ones tried.
void inherit(sql::Transaction& tx, ActiveSearch& search, ToolchainId toolchain) {
  if (search.proposer.strategy() != Strategy::model || std::exchange(search.has_inherited, true)) return;
  search.proposer.offer(
      store::inherited_configs(tx, search.facts.id, search.equivalents, toolchain, search.settings.timing_mode), false);
}

void drop_reused(sql::Transaction& tx, ActiveSearch& search, ToolchainId toolchain, std::vector<std::string>& configs) {
  std::int64_t passed = 0;
  std::int64_t rejected = 0;
  for (const Observation& seen :
       store::reuse_trials(tx, search.facts.id, search.equivalents, toolchain, search.settings.timing_mode, configs)) {
    search.observe(tx, seen);
    if (seen.purpose == Purpose::anchor) continue;
    std::erase(configs, seen.config);
    ++(seen.estimate ? passed : rejected);
  }
  if (passed + rejected > 0)
    store::add_progress(tx, search.facts.id, {passed, rejected, Millis{0}, search.board.best()});
}

}  // namespace

std::variant<store::Job, ShardOutcome> cut_shard(const Context& context, Member& member, const WorkSource& source) {
  sql::Transaction& tx = context.tx;
  std::vector<store::OpenSearch> open = context.reads.open_searches(source.eligible);
  if (open.empty()) return ShardOutcome::nothing;
  sort_for(context.roster, member, open);
  ActiveSearch* chosen = choose_search(context, open, source);
  if (chosen == nullptr) return ShardOutcome::nothing;
  ActiveSearch& search = *chosen;
  if (search.is_unlisted) {
    leave_search_to_miopen(context, search, source.measurer->toolchain_id);
    return ShardOutcome::advanced;
  }
  const SearchId id = search.facts.id;
  const FinalsId finals = search.facts.finals;
  const std::optional<std::size_t> affordable = affordable_size(context, search);
  if (!affordable) return ShardOutcome::nothing;
  if (affordable == 0) {
    if (search.board.best()) store::cancel_deferred_jobs(tx, finals, id);
    stop_search(context, id, search.settings.budget ? store::Stop::budget : store::Stop::deadline);
    advance_finals(context, finals);
    return ShardOutcome::advanced;
  }
  context.roster.assign(member, id);
  // With more searches than consumers, there is no need to shrink a search's last jobs.
  const std::size_t size = std::min(*affordable, shard_size(search, open.size() <= source.consumers, source));
  std::optional<ToolchainId> reusable;
  if (const Solver& solver = search.instance.solver(); source.measurer != nullptr && !solver.is_opaque())
    reusable = store::put_toolchain_for(tx, solver, *source.measurer);
  if (reusable) inherit(tx, search, *reusable);
  try {
    if (!refill_proposer(context, search, size, source.consumers)) return ShardOutcome::model_pending;
  } catch (const InputError& error) {
    fail_search(context, finals, id, error.what());
    advance_finals(context, finals);
    return ShardOutcome::advanced;
  }
  std::vector<std::string> configs = search.proposer.propose(size);
  const bool is_over = search.proposer.exhausted() || search.has_converged;
  const bool advanced = !configs.empty() || is_over;
  if (reusable) drop_reused(tx, search, *reusable, configs);
  std::vector<store::Candidate> candidates;
  for (std::string& config : configs) candidates.push_back({id, std::move(config)});
  if (!candidates.empty() && !is_over) {
    return store::Job{
        .finals = finals, .kind = source.kind, .candidates = candidates, .untried = candidates, .wanted = candidates};
  }
  if (!candidates.empty()) store::queue_job(tx, finals, source.kind, candidates);
  if (is_over) stop_search(context, id, search.has_converged ? store::Stop::converged : store::Stop::complete);
  // With no job, no report would come to revalue the search.
  advance_finals(context, finals);
  return advanced ? ShardOutcome::advanced : ShardOutcome::nothing;
}

}  // namespace tunefarm
