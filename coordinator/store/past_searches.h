#pragma once

#include "coordinator/store/campaigns.h"
#include "coordinator/store/searches.h"
#include "search/model/model.h"

// What searches tried, what that cost, and which can serve as priors.
namespace tunefarm::store {

struct ListedSearch {
  SearchId id{};
  std::string problem;
  TargetId target{};
  Hash bundle;
};
// Any `tags` keep only the problems that have one of them.
std::vector<ListedSearch> list_searches(sql::Transaction& tx, CampaignId campaign,
                                        const std::vector<std::string>& tags);

struct TriedConfig {
  std::string config;
  std::optional<Fault> fault;
  std::optional<Millis> time;
  std::vector<Millis> samples;
  std::string stored_at;  // ISO 8601.
};
// The trials whose purpose is `search`, reused ones too, oldest first.
std::vector<TriedConfig> tried_configs(sql::Transaction& tx, SearchId search);

struct SearchCost {
  std::string problem;
  TargetId target{};
  Millis for_each_config{};  // Workers' time. Reused trials do not count.
  Millis finals{};
  bool is_limited = false;  // A budget or a deadline stopped it.
};
// Of the solver's last thousand searches that compiled only, or that did not; newest first.
std::vector<SearchCost> search_costs(sql::Transaction& tx, const Solver& solver, bool compile_only);

// Of all the devices of live workers.
std::vector<TargetId> live_targets(sql::Transaction& tx);

struct RelatedSearch {
  SearchId search{};
  std::string problem;
  bool same_target = false;
  bool same_source = false;
};

// Candidates for priors: searches of the solver, in any version with the same parameters, that have timed a few
// configs. These are the latest of the same problem and the latest of all. GPUs learn from any GPU, and other back ends
// only from themselves.
std::vector<RelatedSearch> related_searches(sql::Transaction& tx, SearchId search);

inline constexpr std::size_t most_findings = 2048;
// Only that many, fastest first.
std::vector<Finding> findings(sql::Transaction& tx, SearchId search);

}  // namespace tunefarm::store
