#include "coordinator/scheduling/trust.h"

#include <set>

#include "common/base/log.h"
#include "coordinator/scheduling/lifecycle.h"
#include "coordinator/store/budgets.h"
#include "coordinator/store/quarantine.h"

namespace tunefarm {
namespace {

using store::QuarantineCause;

void quarantine(const Context& context, const std::vector<QuarantineCause>& causes) {
  sql::Transaction& tx = context.tx;
  std::set<FinalsId> reopened;
  for (const QuarantineCause& cause : causes) {
    log::warn("worker {} is quarantined, and its work will be done again: {}", number_of(cause.worker), cause.reason);
    store::hand_back_jobs(tx, cause.worker);
    for (const store::VoidedWork& voided : store::quarantine(tx, cause)) {
      store::reopen(tx, voided);
      store::queue_in_batches(tx, voided.finals, voided.search, message::JobKind::benchmark, voided.configs);
      reopened.insert(voided.finals);
    }
  }
  context.roster.bar(store::barred_workers(tx));
  context.cache.forget_searches();
  for (const FinalsId finals : reopened) advance_finals(context, finals);
  if (const auto late = std::ranges::count_if(reopened, std::bind_front(store::is_past_deadline, std::ref(tx)))) {
    log::warn(
        "the deadline has passed for {} that the quarantine affects; submit the campaign again to repeat that work",
        counted(late, "problem"));
  }
}

bool has_replacement(const Context& context, const ActiveSearch& search) {
  return context.roster.peers(search.facts.target, false).size() > 1;
}

std::string describe_config(const ActiveSearch& search, const std::string& config) {
  return fmt::format("{} ({}) on {}", search.instance.solver().id, config, search.facts.problem);
}

std::vector<QuarantineCause> check_agreement(const Context& context, const ActiveSearch& search,
                                             const Observation& seen) {
  // What an opaque solver did in another campaign may have been other code.
  const std::vector<SearchId> earlier =
      search.instance.solver().is_opaque() ? std::vector<SearchId>{} : search.equivalents;
  std::vector<WorkerTime> worker_times = store::worker_times(context.tx, seen.trial, earlier);
  // The time is for one unit of work, so the host's clock for a whole run does not bound it.
  if (search.instance.solver().work) {
    for (WorkerTime& each : worker_times) each.wall_clock_bound.reset();
  }
  const std::optional<Dispute> dispute = find_dispute(worker_times);
  if (!dispute) {
    if (worker_times.size() > 1) store::vouch_for(context.tx, worker_times);
    return {};
  }
  std::vector<QuarantineCause> causes;
  for (const WorkerTime& each : dispute->suspects) {
    causes.push_back({each.worker,
                      fmt::format("it timed {} at {:.4g} ms, which took {:.4g} ms on another worker",
                                  describe_config(search, seen.config), each.time.count(), dispute->usual.count()),
                      each.trial});
  }
  return causes;
}

// Whether this is the finals trial to cross-check: that of the search's anchor if it ran, and otherwise the first.
bool stands_for_anchor(const ActiveSearch& search, const StoredResult& each, const std::vector<StoredResult>& all) {
  const StoredResult* chosen = nullptr;
  for (const StoredResult& other : all) {
    if (other.search != each.search || !other.observation.estimate) continue;
    if (chosen == nullptr || other.observation.config == search.board.anchor()) chosen = &other;
  }
  return chosen == &each;
}

std::vector<QuarantineCause> check_time(const Context& context, const StoredResult& each,
                                        const std::vector<StoredResult>& all) {
  const ActiveSearch& search = context.search(each.search);
  const Observation& seen = each.observation;
  const SolverKind& kind = *search.instance.solver().kind;
  const Hardware hardware = context.target(search.facts.target).hardware();
  // A function on the CPU is timed by the wall clock, where other programs can slow it by any factor.
  const bool is_wall_time = !kind.is_compiled && hardware == Hardware::cpu;
  if (!kind.is_checked || is_wall_time) return {};
  if (each.anchor_check && each.anchor_check->drift > drift_limit(hardware) && has_replacement(context, search) &&
      !store::was_quarantine_lifted(context.tx, seen.worker, each.search)) {
    return {{seen.worker,
             fmt::format("its times for the anchor {} drifted by a factor of {:.2f}",
                         describe_config(search, seen.config), each.anchor_check->drift),
             seen.trial, each.anchor_check->last_steady}};
  }
  const bool is_due = seen.purpose == Purpose::final ? stands_for_anchor(search, each, all)
                                                     : each.anchor_check && each.anchor_check->is_new;
  return is_due ? check_agreement(context, search, seen) : std::vector<QuarantineCause>{};
}

}  // namespace

bool cross_check(const Context& context, Member& member, const store::Job& job,
                 const std::vector<StoredResult>& results) {
  bool has_passed = false;
  for (const StoredResult& each : results) {
    if (!each.observation.estimate) continue;
    has_passed = true;
    if (const std::vector<QuarantineCause> causes = check_time(context, each, results); !causes.empty()) {
      quarantine(context, causes);
      return true;
    }
  }
  if (has_passed) {
    member.strikes.clear();
    return false;
  }
  for (const auto& [search, seen, anchor_check] : results) {
    if (seen.purpose == Purpose::search || !store::is_contested(context.tx, seen.trial)) continue;
    return add_strike(context, member, job,
                      fmt::format("rejected {}, which another worker accepted",
                                  describe_config(context.search(search), seen.config)));
  }
  return false;
}

bool add_strike(const Context& context, Member& member, const store::Job& job, const std::string& what) {
  member.strikes.insert(job.lease);
  if (std::ssize(member.strikes) < most_strikes || job.kind == message::JobKind::compile ||
      !has_replacement(context, context.search(job))) {
    return false;
  }
  member.strikes.clear();
  quarantine(context, {{member.worker.id, fmt::format("it spoilt {} jobs in a row, and last {}", most_strikes, what)}});
  return true;
}

}  // namespace tunefarm
