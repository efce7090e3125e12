#include "coordinator/scheduling/read_cache.h"

namespace tunefarm {

ReadCache::Known& ReadCache::known() {
  if (std::exchange(changes_, tx_.changes()) != tx_.changes()) known_ = {};
  return known_;
}

void ReadCache::fetch_jobs(const std::vector<JobId>& ids) {
  if (ids.empty()) return;
  for (store::Job& job : store::find_jobs(tx_, ids)) {
    // A twin's report changes `wanted`, so such a job is not cached.
    if (!job.twin) known().jobs[job.lease.job] = std::move(job);
  }
}

std::optional<store::Job> ReadCache::take_job(JobId id) {
  auto node = known().jobs.extract(id);
  return node ? std::move(node.mapped()) : store::find_job(tx_, id);
}

std::vector<store::Demand> ReadCache::demands() {
  std::optional<std::vector<store::Demand>>& read = known().demands;
  if (!read) read = store::demands(tx_, only_);
  std::vector<store::Demand> ordered = *read;
  std::ranges::stable_sort(ordered, [](const store::Demand& one, const store::Demand& other) {
    return std::tie(other.priority, one.jobs_out) < std::tie(one.priority, other.jobs_out);
  });
  return ordered;
}

void ReadCache::count_new_job(const store::Demand& demand) {
  if (!known().demands) return;
  for (store::Demand& each : *known_.demands) {
    if (each.campaign == demand.campaign && each.target == demand.target) ++each.jobs_out;
  }
}

bool ReadCache::has_queued_job(const store::Demand& demand) {
  std::optional<bool>& answer = known_of(demand).has_queued_job;
  if (!answer) answer = store::has_queued_job(tx_, demand);
  return *answer;
}

bool ReadCache::has_straggler(const store::Demand& demand) {
  std::optional<bool>& answer = known_of(demand).has_straggler;
  if (!answer) answer = store::next_straggler(tx_, {.demand = demand, .runs_commands = true}, WorkerId{}).has_value();
  return *answer;
}

std::vector<store::OpenSearch> ReadCache::open_searches(const store::Eligibility& eligible) {
  constexpr std::size_t searches_to_choose_from = 64;
  const auto [entry, is_new] = known_of(eligible.demand).open_searches.try_emplace(eligible.runs_commands);
  if (is_new) entry->second = store::open_searches(tx_, eligible, searches_to_choose_from);
  return entry->second;
}

}  // namespace tunefarm
