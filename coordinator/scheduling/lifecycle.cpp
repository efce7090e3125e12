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

struct Field {
  std::vector<store::Candidate> finalists;
  std::optional<Scoreboard::Score> favourite;
  bool is_rematch = false;  // Earlier finals of the problem, if there were any, left it unsettled.
};

// What earlier campaigns found best, so that a narrower or shorter one in between has cost nothing.
std::vector<std::string> former_leaders(sql::Transaction& tx, const ActiveSearch& search) {
  std::vector<std::string> configs;
  if (search.instance.solver().kind->is_library()) return configs;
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
bool nominate(sql::Transaction& tx, const ActiveSearch& search, Field& field) {
  std::vector<std::string> configs;
  for (const Scoreboard::Score& leader : leaders(search.board)) {
    if (!field.favourite || leader.estimate.time < field.favourite->estimate.time) field.favourite = leader;
    configs.push_back(leader.config);
  }
  for (const std::vector<std::string>& others : {incumbents(tx, search), former_leaders(tx, search)}) {
    for (const std::string& config : others) {
      if (std::ranges::count(configs, config) == 0) configs.push_back(config);
    }
  }
  for (const std::string& config : configs) field.finalists.push_back({search.facts.id, config});
  return !configs.empty();
}

// False if the field is empty.
bool queue_finals(sql::Transaction& tx, FinalsId finals, const Field& field) {
  if (field.finalists.empty()) return false;
  const JobId job = store::queue_job(tx, finals, message::JobKind::finals, field.finalists);
  // No worker should confirm its own find, or its own rejections.
  std::optional<WorkerId> partial = field.is_rematch ? store::last_judge(tx, finals) : std::nullopt;
  if (!partial && field.favourite) partial = field.favourite->worker;
  if (partial) store::shun(tx, job, *partial);
  return true;
}

using Statuses = std::vector<store::SearchStatus>;

// A search whose finalists were all rejected comes here again, and sends its next leaders.
Field last_field(const Context& context, FinalsId finals, const Statuses& searches, bool has_budget) {
  sql::Transaction& tx = context.tx;
  Field field{.is_rematch = !has_budget};
  for (const store::SearchStatus& status : searches) {
    if (status.state != SearchState::done || status.confirmed) continue;
    const ActiveSearch& search = context.search(status.id);
    if (search.settings.compares) return {store::untimed_entrants(tx, finals)};
    if (!search.settings.compile_only && !nominate(tx, search, field)) {
      store::end_search(tx, status.id, why_nothing_passed(tx, status.id));
    }
  }
  // Those with a record from the first pass run again, so that all solvers are ranked on one device.
  for (const store::SearchStatus& status : searches) {
    if (has_budget && !field.finalists.empty() && status.state == SearchState::done && status.confirmed)
      nominate(tx, context.search(status.id), field);
  }
  return field;
}

Field first_field(const Context& context, const Statuses& searches) {
  Field field;
  for (const store::SearchStatus& status : searches) {
    if (status.state != SearchState::failed) nominate(context.tx, context.search(status.id), field);
  }
  return field;
}

std::optional<Millis> best_of(const Statuses& searches) {
  std::optional<Millis> best;
  for (const store::SearchStatus& search : searches) {
    const std::optional<Millis>& time = search.prospect.best;
    if (search.state != SearchState::failed && time && (!best || *time < *best)) best = time;
  }
  return best;
}

void drop_hopeless(const Context& context, Statuses& searches) {
  const std::optional<Millis> best = best_of(searches);
  for (store::SearchStatus& search : searches) {
    if (search.state != SearchState::open || !best || !is_hopeless(search.prospect, *best)) continue;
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
    // One that the budget never reached still has its default.
    const bool has_hope = search.passed > 0 || search.prospect.tried == 0;
    search.state = has_hope ? SearchState::done : SearchState::failed;
    store::end_search(tx, search.id, has_hope ? std::nullopt : std::optional{why_nothing_passed(tx, search.id)});
  }
  return busy;
}

void steer_budget(const Context& context, FinalsId finals, const Statuses& searches, const store::Outlook& outlook) {
  const bool awaits_record = !outlook.has_record && (outlook.finals_are_out ||
                                                     queue_finals(context.tx, finals, first_field(context, searches)));
  const std::optional<Millis> best = best_of(searches);
  for (const store::SearchStatus& search : searches) {
    if (search.state != SearchState::open) continue;
    std::optional<double> value;
    if (awaits_record) {
      value = 0;
    } else if (best && (search.prospect.best || search.prospect.tried > 0)) {
      value = std::max(value_of(search.prospect, outlook.weight, *best), least_value);
    } else if (search.prospect.tried >= store::tries_for_a_record) {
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

void settle(const Context& context, FinalsId finals) {
  sql::Transaction& tx = context.tx;
  Statuses searches = store::searches_of(tx, finals);
  const store::Outlook outlook = store::get_outlook(tx, finals);
  if (outlook.drops_solvers) drop_hopeless(context, searches);
  if (end_drained(tx, searches)) {
    if (outlook.has_budget) steer_budget(context, finals, searches, outlook);
    return;
  }
  if (queue_finals(tx, finals, last_field(context, finals, searches, outlook.has_budget))) return;
  store::end_finals(tx, finals);
  for (const store::SearchStatus& search : searches) context.cache.forget(search.id);
}

void stop_search(const Context& context, SearchId search, store::Stop why) {
  store::drain_search(context.tx, search, context.search(search).proposer.issued(), why);
}

void fail_search(const Context& context, FinalsId finals, SearchId search, const std::string& reason) {
  store::cancel_jobs(context.tx, finals, search);
  store::end_search(context.tx, search, sql::without_nul(reason));
}

bool stop_overdrawn_searches(const Context& context) {
  constexpr int searches_for_each_call = 32;
  std::set<FinalsId> affected;
  for (const auto& [finals, search] : store::overdrawn_searches(context.tx, context.only, searches_for_each_call)) {
    stop_search(context, search, store::Stop::budget);
    affected.insert(finals);
  }
  for (const FinalsId finals : affected) settle(context, finals);
  return !affected.empty();
}

void abandon(const Context& context, const store::Job& job, const std::string& reason) {
  std::set<SearchId> searches;
  for (const store::Candidate& candidate : job.candidates) searches.insert(candidate.search);
  for (const SearchId search : searches) fail_search(context, job.finals, search, reason);
  settle(context, job.finals);
}

}  // namespace tunefarm
