#include "coordinator/lifecycle.h"

#include <set>

#include "common/log.h"
#include "coordinator/search/finals.h"
#include "coordinator/store/trials.h"

namespace tunefarm {
namespace {

using store::SearchState;

constexpr std::int64_t most_failures = 5;

std::string why_nothing_passed(sql::Transaction& tx, SearchId search) {
  const std::string rejections = store::summarize_rejections(tx, search);
  return rejections.empty() ? "there was no valid config to try" : "every config failed: " + rejections;
}

std::vector<store::Candidate> finalists_of(sql::Transaction& tx, const ActiveSearch& search) {
  const SearchId id = search.facts.id;
  std::vector<store::Candidate> finalists;
  for (std::string& config : store::leaders(tx, id, leaders_in_finals)) finalists.push_back({id, std::move(config)});
  for (const auto& config : {search.facts.default_config, store::current_record_config(tx, id)}) {
    if (!config || !may_run_in_finals(tx, search, *config)) continue;
    const store::Candidate candidate{id, *config};
    if (std::ranges::count(finalists, candidate) == 0) finalists.push_back(candidate);
  }
  return finalists;
}

// A search whose finalists were all rejected comes here again, and sends its next leaders.
std::vector<store::Candidate> gather_finalists(const Context& context,
                                               const std::vector<store::SearchStatus>& searches) {
  std::vector<store::Candidate> all;
  for (const store::SearchStatus& status : searches) {
    if (status.state != SearchState::done || status.has_record) continue;
    const ActiveSearch& search = context.cache.search(context.tx, status.id);
    if (search.settings.compile_only) continue;
    const std::vector<store::Candidate> finalists = finalists_of(context.tx, search);
    if (finalists.empty()) store::end_search(context.tx, status.id, why_nothing_passed(context.tx, status.id));
    all.insert(all.end(), finalists.begin(), finalists.end());
  }
  return all;
}

}  // namespace

bool may_run_in_finals(sql::Transaction& tx, const ActiveSearch& search, const std::string& config) {
  return search.instance.parse_config(config) && !store::was_rejected(tx, {search.facts.id, config});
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
  if (busy) return;
  if (const auto finalists = gather_finalists(context, searches); !finalists.empty()) {
    store::queue_job(tx, finals, message::JobKind::finals, finalists);
    return;
  }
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
