#include "coordinator/scheduling/lifecycle.h"

#include <set>

#include "coordinator/store/budgets.h"
#include "coordinator/store/comparisons.h"
#include "coordinator/store/trials.h"
#include "search/finals.h"

namespace tunefarm {
namespace {

using store::SearchState;

constexpr double least_value = 1e-300;

std::string why_nothing_passed(sql::Transaction& tx, SearchId search) {
  const std::string rejections = store::summarize_rejections(tx, search);
  return rejections.empty() ? "there was no valid config to try" : "every config failed: " + rejections;
}

struct Nominees {
  std::vector<store::Candidate> finalists;
  std::optional<Scoreboard::Score> fastest;
  bool is_repeat = false;  // Any earlier finals of the problem failed to decide it.
};

// The best configs of earlier campaigns, so that a narrower or shorter campaign does not lose them.
std::vector<std::string> former_leaders(sql::Transaction& tx, const ActiveSearch& search) {
  std::vector<std::string> configs;
  for (const bool were_records : {true, false}) {
    const std::size_t most = were_records ? 2 : search.settings.find_only ? 0 : configs.size() + 1;
    for (std::string& config :
         store::former_leaders(tx, search.equivalents, search.settings.timing_mode, were_records)) {
      if (configs.size() < most && search.instance.accepts(config) && !search.board.is_rejected(config))
        configs.push_back(std::move(config));
    }
  }
  return configs;
}

// False if the search has no finalist.
bool nominate(const Context& context, const ActiveSearch& search, Nominees& nominees) {
  sql::Transaction& tx = context.tx;
  const std::size_t most = search.settings.is_limited()
                               ? store::ledger_for(tx, search.facts.finals)
                                     .affordable_leaders(context.roster.devices_of(search.facts.target))
                               : SIZE_MAX;
  std::vector<std::string> configs;
  for (const Scoreboard::Score& leader : leaders(search.board)) {
    if (!nominees.fastest || leader.estimate.time < nominees.fastest->estimate.time) nominees.fastest = leader;
    if (configs.size() < most) configs.push_back(leader.config);
  }
  for (const std::vector<std::string>& others : {incumbents(tx, search), former_leaders(tx, search)}) {
    for (const std::string& config : others) {
      if (std::ranges::count(configs, config) == 0) configs.push_back(config);
    }
  }
  for (const std::string& config : configs) nominees.finalists.push_back({search.facts.id, config});
  return !configs.empty();
}

// False if there is no finalist.
bool queue_finals(sql::Transaction& tx, FinalsId finals, const Nominees& nominees) {
  if (nominees.finalists.empty()) return false;
  const JobId job = store::queue_job(tx, finals, message::JobKind::finals, nominees.finalists);
  // A worker should not confirm its own best config, or repeat its own rejections.
  std::optional<WorkerId> biased = nominees.is_repeat ? store::last_finals_worker(tx, finals) : std::nullopt;
  if (!biased && nominees.fastest) biased = nominees.fastest->worker;
  if (biased) store::avoid_worker(tx, job, *biased);
  return true;
}

using Statuses = std::vector<store::SearchStatus>;

// A search whose finalists were all rejected comes here again, and sends its next leaders.
Nominees last_nominees(const Context& context, FinalsId finals, const Statuses& searches, bool has_budget) {
  sql::Transaction& tx = context.tx;
  Nominees nominees{.is_repeat = !has_budget};
  for (const store::SearchStatus& status : searches) {
    if (status.state != SearchState::done || status.confirmed) continue;
    const ActiveSearch& search = context.search(status.id);
    if (search.settings.compares) return {store::untimed_entrants(tx, finals)};
    if (!search.settings.compile_only && !nominate(context, search, nominees)) {
      store::end_search(tx, status.id, why_nothing_passed(tx, status.id));
    }
  }
  // Those with a record from the first pass run again, so that all solvers are ranked on one device.
  for (const store::SearchStatus& status : searches) {
    if (has_budget && !nominees.finalists.empty() && status.state == SearchState::done && status.confirmed)
      nominate(context, context.search(status.id), nominees);
  }
  return nominees;
}

Nominees first_nominees(const Context& context, const Statuses& searches) {
  Nominees nominees;
  for (const store::SearchStatus& status : searches) {
    if (status.state != SearchState::failed) nominate(context, context.search(status.id), nominees);
  }
  return nominees;
}

std::optional<Millis> best_of(const Statuses& searches) {
  std::optional<Millis> best;
  for (const store::SearchStatus& search : searches) {
    const std::optional<Millis>& time = search.stats.best;
    if (search.state != SearchState::failed && time && (!best || *time < *best)) best = time;
  }
  return best;
}

void drop_hopeless(const Context& context, Statuses& searches) {
  const std::optional<Millis> best = best_of(searches);
  for (store::SearchStatus& search : searches) {
    if (search.state != SearchState::open || !best || !is_hopeless(search.stats, *best)) continue;
    stop_search(context, search.id, store::Stop::behind);
    search.state = SearchState::draining;
  }
}

// True if any search is still at work.
bool end_drained(sql::Transaction& tx, Statuses& searches) {
  bool busy = false;
  for (store::SearchStatus& search : searches) {
    busy = busy || search.has_jobs || search.state == SearchState::open;
    if (search.state != SearchState::draining || search.has_jobs) continue;
    // A search that the budget never reached can still enter its default in the finals.
    const bool may_get_record = search.passed > 0 || search.stats.tried == 0;
    search.state = may_get_record ? SearchState::done : SearchState::failed;
    store::end_search(tx, search.id, may_get_record ? std::nullopt : std::optional{why_nothing_passed(tx, search.id)});
  }
  return busy;
}

void update_search_values(const Context& context, FinalsId finals, const Statuses& searches,
                          const store::FinalsStatus& status) {
  const bool awaits_record =
      !status.has_record &&
      (status.finals_are_out || queue_finals(context.tx, finals, first_nominees(context, searches)));
  const std::optional<Millis> best = best_of(searches);
  for (const store::SearchStatus& search : searches) {
    if (search.state != SearchState::open) continue;
    std::optional<double> value;
    if (awaits_record) {
      value = 0;
    } else if (best && (search.stats.best || search.stats.tried > 0)) {
      value = std::max(search_value(search.stats, status.weight, *best), least_value);
    } else if (search.stats.tried >= store::tries_for_a_record) {
      value = least_value;
    }
    store::set_value(context.tx, search.id, value);
  }
}

}  // namespace

std::vector<std::string> incumbents(sql::Transaction& tx, const ActiveSearch& search) {
  std::vector<std::string> configs;
  for (const auto& config : {search.facts.default_config, store::current_record_config(tx, search.facts.id)}) {
    if (config && search.instance.accepts(*config) && !search.board.is_rejected(*config)) configs.push_back(*config);
  }
  return configs;
}

std::uint64_t input_seed(const ActiveSearch& search, const store::Job& job) {
  Hasher inputs;
  inputs.add(std::to_string(search.settings.seed)).add(search.facts.problem);
  if (job.kind == message::JobKind::finals) inputs.add(std::to_string(number_of(job.lease.job)));
  return seed_from(inputs.finish());
}

void advance_finals(const Context& context, FinalsId finals) {
  sql::Transaction& tx = context.tx;
  Statuses searches = store::searches_of(tx, finals);
  const store::FinalsStatus status = store::finals_status(tx, finals);
  if (status.drops_solvers) drop_hopeless(context, searches);
  if (end_drained(tx, searches)) {
    if (status.has_budget) update_search_values(context, finals, searches, status);
    return;
  }
  if (queue_finals(tx, finals, last_nominees(context, finals, searches, status.has_budget))) return;
  store::end_finals(tx, finals);
  for (const store::SearchStatus& search : searches) context.cache.forget(search.id);
  // What the finals cost is known only now, and the guess was on the safe side.
  if (status.has_budget && store::ledger_for(tx, finals).has_surplus()) store::extend_searches(tx, finals);
}

void stop_search(const Context& context, SearchId search, store::Stop why) {
  store::drain_search(context.tx, search, context.search(search).proposer.issued(), why);
}

void fail_search(const Context& context, FinalsId finals, SearchId search, const std::string& reason) {
  store::cancel_jobs(context.tx, finals, search);
  store::end_search(context.tx, search, sql::without_nul(reason));
}

bool end_overdue_finals(const Context& context) {
  constexpr int finals_for_each_call = 32;
  const std::vector<FinalsId> overdue = store::overdue_finals(context.tx, context.only, finals_for_each_call);
  for (const FinalsId finals : overdue) {
    const bool has_record = store::finals_status(context.tx, finals).has_record;
    const std::string failure = store::has_lost_record(context.tx, finals)
                                    ? "a quarantine voided its record, and the deadline left no time for another"
                                    : "the deadline came before its first result";
    store::note_deadline(context.tx, finals);
    for (const store::SearchStatus& search : store::searches_of(context.tx, finals)) {
      const bool has_result = has_record || (search.passed > 0 && context.search(search.id).settings.compile_only);
      store::cancel_jobs(context.tx, finals, search.id);
      if (search.state == SearchState::open) stop_search(context, search.id, store::Stop::deadline);
      if (search.state != SearchState::failed) {
        store::end_search(context.tx, search.id, has_result ? std::nullopt : std::optional{failure});
      }
      context.cache.forget(search.id);
    }
    store::end_finals(context.tx, finals);
  }
  return !overdue.empty();
}

void abandon(const Context& context, const store::Job& job, const std::string& reason) {
  std::set<SearchId> searches;
  for (const store::Candidate& candidate : job.candidates) searches.insert(candidate.search);
  for (const SearchId search : searches) fail_search(context, job.finals, search, reason);
  advance_finals(context, job.finals);
}

}  // namespace tunefarm
