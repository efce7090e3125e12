#pragma once

#include "coordinator/store/searches.h"
#include "search/outlook.h"

// The searches that could go on.
namespace tunefarm::store::reading {

struct SearchProspect {
  SearchId search{};
  TargetId target{};
  std::string problem;
  std::string solver;
  bool stopped_early = false;              // By its model, which would stop it again.
  std::optional<CampaignId> continued_by;  // A later campaign that has tried more of it.
  Prospect prospect;
};

// Those of the campaign, or of one of its problems, that have a time and untried configs. Of very many, only some
// hundreds of the most promising.
std::vector<SearchProspect> prospects(sql::Transaction& tx, CampaignId campaign,
                                      std::optional<FinalsId> finals = std::nullopt);

Repetition repetition_of(sql::Transaction& tx, CampaignId campaign);

}  // namespace tunefarm::store::reading
