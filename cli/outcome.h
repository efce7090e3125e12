#pragma once

#include "cli/options.h"
#include "coordinator/store/results.h"

// Telling the user what a campaign came to.
namespace tunefarm {

// Logs each failed search, and each problem that no solver can run.
void log_shortfalls(sql::Transaction& tx, CampaignId campaign);

// Prints the records of a campaign that has ended and logs the rest. Returns the exit status.
int report_outcome(sql::Connection& connection, CampaignId campaign, const FormatOptions& format);

}  // namespace tunefarm
