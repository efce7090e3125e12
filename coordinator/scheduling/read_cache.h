#pragma once

#include <map>

#include "coordinator/store/jobs.h"

namespace tunefarm {

// Lookups that the requests of one transaction share, so that each is sent to the store once. Any write that is not
// deferred empties the cache.
class ReadCache {
 public:
  ReadCache(sql::Transaction& tx, store::Only only) : tx_{tx}, only_{only} {}

  void fetch_jobs(const std::vector<JobId>& ids);
  // As store::find_job. A fetched job is returned from the cache only once, since a report changes it.
  std::optional<store::Job> take_job(JobId id);

  // In the order in which they should be served: by priority, then those with the fewest jobs out, then those that have
  // had the least time lately.
  std::vector<store::Demand> demands();
  void count_new_job(const store::Demand& demand);

  bool has_queued_job(const store::Demand& demand);
  bool has_straggler(const store::Demand& demand);
  std::vector<store::OpenSearch> open_searches(const store::Eligibility& eligible);

 private:
  struct OfDemand {
    std::optional<bool> has_queued_job;
    std::optional<bool> has_straggler;
    std::map<bool, std::vector<store::OpenSearch>> open_searches;  // By whether the worker runs commands.
  };
  struct Known {
    std::map<JobId, store::Job> jobs;
    std::optional<std::vector<store::Demand>> demands;
    std::map<std::pair<CampaignId, TargetId>, OfDemand> of_demands;
  };
  Known& known();
  OfDemand& known_of(const store::Demand& demand) { return known().of_demands[{demand.campaign, demand.target}]; }

  sql::Transaction& tx_;
  store::Only only_;
  Known known_;
  std::uint64_t changes_ = 0;
};

}  // namespace tunefarm
