#include "coordinator/scheduling/trust.h"

#include <set>

#include "common/base/log.h"
#include "coordinator/scheduling/lifecycle.h"
#include "coordinator/store/quarantine.h"

namespace tunefarm {
namespace {

using store::Charge;

void quarantine(const Context& context, const std::vector<Charge>& charges) {
  sql::Transaction& tx = context.tx;
  std::set<FinalsId> reopened;
  for (const Charge& charge : charges) {
    log::warn("worker {} is quarantined, and its work will be done again: {}", number_of(charge.worker), charge.reason);
    store::hand_back_jobs(tx, charge.worker);
    for (const store::Undone& undone : store::quarantine(tx, charge)) {
      store::reopen(tx, undone);
      store::queue_in_batches(tx, undone.finals, undone.search, message::JobKind::benchmark, undone.configs);
      reopened.insert(undone.finals);
    }
  }
  context.roster.bar(store::barred_workers(tx));
  context.cache.forget_searches();
  for (const FinalsId finals : reopened) settle(context, finals);
}

bool has_stand_in(const Context& context, const ActiveSearch& search) {
  return context.roster.peers(search.facts.target, false).size() > 1;
}

std::string subject(const ActiveSearch& search, const std::string& config) {
  return fmt::format("{} ({}) on {}", search.instance.solver().id, config, search.facts.problem);
}

std::vector<Charge> charges_of_disagreeing(const Context& context, const ActiveSearch& search,
                                           const Observation& seen) {
  // What an opaque solver did in another campaign may have been other code.
  const std::vector<SearchId> earlier =
      search.instance.solver().is_opaque() ? std::vector<SearchId>{} : search.equivalents;
  std::vector<Testimony> testimonies = store::testimonies(context.tx, seen.trial, earlier);
  // A time for one unit of work is no run's.
  if (search.instance.solver().work) {
    for (Testimony& each : testimonies) each.ceiling.reset();
  }
  const std::optional<Dispute> dispute = find_dispute(testimonies);
  if (!dispute) {
    if (testimonies.size() > 1) store::vouch_for(context.tx, testimonies);
    return {};
  }
  std::vector<Charge> charges;
  for (const Testimony& each : dispute->doubted) {
    charges.push_back({each.worker,
                       fmt::format("it timed {} at {:.4g} ms, which took {:.4g} ms on another worker",
                                   subject(search, seen.config), each.time.count(), dispute->usual.count()),
                       each.trial});
  }
  return charges;
}

// Finals have no anchor of their own, but the search's is nearly always among the finalists.
bool stands_for_anchor(const ActiveSearch& search, const Evidence& each, const std::vector<Evidence>& all) {
  const Evidence* chosen = nullptr;
  for (const Evidence& other : all) {
    if (other.search != each.search || !other.observation.estimate) continue;
    if (chosen == nullptr || other.observation.config == search.board.anchor()) chosen = &other;
  }
  return chosen == &each;
}

std::vector<Charge> charges_from_time(const Context& context, const Evidence& each, const std::vector<Evidence>& all) {
  const ActiveSearch& search = context.search(each.search);
  const Observation& seen = each.observation;
  if (!search.instance.solver().kind->is_checked) return {};
  if (each.pace && each.pace->drift > drift_limit(context.target(search.facts.target).backend) &&
      has_stand_in(context, search) && !store::was_let_back(context.tx, seen.worker, each.search)) {
    return {{seen.worker,
             fmt::format("its times for the anchor {} drifted by a factor of {:.2f}", subject(search, seen.config),
                         each.pace->drift),
             seen.trial, each.pace->last_steady}};
  }
  const bool is_due =
      seen.purpose == Purpose::final ? stands_for_anchor(search, each, all) : each.pace && each.pace->is_new;
  return is_due ? charges_of_disagreeing(context, search, seen) : std::vector<Charge>{};
}

}  // namespace

bool examine(const Context& context, Member& member, const store::Job& job, const std::vector<Evidence>& evidence) {
  bool has_passed = false;
  for (const Evidence& each : evidence) {
    if (!each.observation.estimate) continue;
    has_passed = true;
    if (const std::vector<Charge> charges = charges_from_time(context, each, evidence); !charges.empty()) {
      quarantine(context, charges);
      return true;
    }
  }
  if (has_passed) {
    member.strikes.clear();
    return false;
  }
  for (const auto& [search, seen, pace] : evidence) {
    if (seen.purpose == Purpose::search || !store::is_contested(context.tx, seen.trial)) continue;
    return strike(
        context, member, job,
        fmt::format("rejected {}, which another worker accepted", subject(context.search(search), seen.config)));
  }
  return false;
}

bool strike(const Context& context, Member& member, const store::Job& job, const std::string& what) {
  member.strikes.insert(job.lease);
  if (std::ssize(member.strikes) < most_strikes || job.kind == message::JobKind::compile ||
      !has_stand_in(context, context.search(job))) {
    return false;
  }
  member.strikes.clear();
  quarantine(context, {{member.worker.id, fmt::format("it spoilt {} jobs in a row, and last {}", most_strikes, what)}});
  return true;
}

}  // namespace tunefarm
