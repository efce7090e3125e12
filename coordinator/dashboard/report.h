#pragma once

#include "coordinator/store/campaigns.h"

// Reports: whole HTML documents, which need no other file, script or network.
namespace tunefarm::dashboard {

std::string campaign_report(sql::Transaction& tx, CampaignId campaign);

// With a `workload`, of that campaign's problems and weights. Throws InputError if the store lacks either release.
std::string release_report(sql::Transaction& tx, const std::string& before, const std::string& after,
                           store::Only workload);

}  // namespace tunefarm::dashboard
