#pragma once

#include "common/domain/ids.h"
#include "coordinator/store/sql.h"
#include "spec/campaign/campaign.h"

namespace tunefarm::client {

// The campaign that asked for the same work before, if it can be resumed, else a new one. `identity` stands for what
// it is to run on.
CampaignId resume_or_add(sql::Connection& connection, const Campaign& campaign, const std::string& identity);
// The same for a coordinator's workers.
CampaignId rejoin_or_submit(sql::Connection& connection, const Campaign& campaign);

}  // namespace tunefarm::client
