#include "coordinator/lifecycle.h"

#include <set>

#include "common/log.h"
#include "coordinator/search/finals.h"
#include "coordinator/store/comparisons.h"
#include "coordinator/store/trials.h"

namespace tunefarm {
namespace {

using store::SearchState;

constexpr std::int64_t most_failures = 5;

std::string why_nothing_passed(sql::Transaction& tx, SearchId search) {
  const std::string rejections = store::summarize_rejections(tx, search);
  return rejections.empty() ? "there was no valid config to try" : "every config failed: " + rejections;
}

struct Field {
  std::vector<store::Candidate> finalists;
  std::optional<Scoreboard::Score> favourite;
};

// False if the search has no finalist.
bool nominate(sql::Transaction& tx, const ActiveSearch& search, Field& field) {
  std::vector<std::string> configs;
  for (const Scoreboard::Score& leader : leaders(search.board)) {
    if (!field.favourite || leader.estimate.time < field.favourite->estimate.time) field.favourite = leader;
    configs.push_back(leader.config);
  }
  for (std::string& config : incumbents(tx, search)) {
    if (std::ranges::count(configs, config) == 0) configs.push_back(std::move(config));
  }
  for (const std::string& config : configs) field.finalists.push_back({search.facts.id, config});
  return !configs.empty();
}

// False if there is nothing left to confirm. A search whose finalists were all rejected comes here again, and sends its
// next leaders.
bool queue_finals(const Context& context, FinalsId finals, const std::vector<store::SearchStatus>& searches) {
  sql::Transaction& tx = context.tx;
  Field field;
  for (const store::SearchStatus& status : searches) {
    if (status.state != SearchState::done || status.confirmed) continue;
    const ActiveSearch& search = context.cache.search(tx, status.id);
    if (search.settings.compares) {
      field.finalists = store::untimed_entrants(tx, finals);
      break;
    }
    if (!search.settings.compile_only && !nominate(tx, search, field)) {
      store::end_search(tx, status.id, why_nothing_passed(tx, status.id));
    }
  }
  if (field.finalists.empty()) return false;
  const JobId job = store::queue_job(tx, finals, message::JobKind::finals, field.finalists);
  // No worker should confirm its own find, or its own rejections.
  std::optional<WorkerId> partial = store::last_judge(tx, finals);
  if (!partial && field.favourite) partial = field.favourite->worker;
  if (partial) store::shun(tx, job, *partial);
  return true;
}

}  // namespace

std::vector<std::string> incumbents(sql::Transaction& tx, const ActiveSearch& search) {
  std::vector<std::string> configs;
  for (const auto& config : {search.facts.default_config, store::current_record_config(tx, search.facts.id)}) {
    if (config && search.instance.parse_config(*config) && !search.board.is_rejected(*config))
      configs.push_back(*config);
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
  std::vector<store::SearchStatus> searches = store::searches_of(tx, finals);
  bool busy = false;
  for (store::SearchStatus& search : searches) {
    busy = busy || search.has_jobs || search.state == SearchState::open;
    if (search.state != SearchState::draining || search.has_jobs) continue;
    search.state = search.passed > 0 ? SearchState::done : SearchState::failed;
    store::end_search(tx, search.id,
                      search.passed > 0 ? std::nullopt : std::optional{why_nothing_passed(tx, search.id)});
  }
  if (busy || queue_finals(context, finals, searches)) return;
  store::end_finals(tx, finals);
  for (const store::SearchStatus& search : searches) context.cache.forget(search.id);
}

void abandon(const Context& context, const store::Job& job, const std::string& reason) {
  std::string storable = reason;
  std::ranges::replace(storable, '\0', ' ');
  std::set<SearchId> searches;
  for (const store::Candidate& candidate : job.candidates) searches.insert(candidate.search);
  for (const SearchId search : searches) {
    store::cancel_jobs(context.tx, job.finals, search);
    store::end_search(context.tx, search, storable);
  }
  settle(context, job.finals);
}

void retry(const Context& context, const store::Job& job, store::Setback setback, const std::string& reason) {
  log::warn("job {}: {}", number_of(job.lease.job), reason);
  if (store::requeue_job(context.tx, job.lease.job, setback) >= most_failures) {
    abandon(context, job, fmt::format("a job failed {} times, last because {}", most_failures, reason));
  }
}

}  // namespace tunefarm
