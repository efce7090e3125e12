#pragma once

#include "cli/local_workers.h"
#include "common/domain/ids.h"
#include "coordinator/store/sql.h"

// Seeing a campaign to its end, with its progress shown, also across a restart of PostgreSQL.
namespace tunefarm {

// Throws InputError if the store has a coordinator, or another local run.
void take_store_for_local_run(sql::Connection& connection);

// The same, but false if the store has a coordinator, whose workers can then do the work.
bool take_store_unless_served(sql::Connection& connection);

// Ends a campaign that nobody will come back for.
void give_up(sql::Connection& connection, CampaignId campaign);

// Serves the campaign with workers on this machine. False if it was interrupted, or the deadline came first.
bool work_until_ended(sql::Connection& connection, CampaignId campaign, const LocalPlan& plan, bool verbose,
                      Clock::time_point deadline = Clock::time_point::max());

// Calls `look` at each interval until it returns true, and waits out a restart of the store. False if `gives_up` says
// so first.
bool poll_store(sql::Connection& connection, Millis interval, const std::function<bool()>& look,
                const std::function<bool()>& gives_up);

// While a coordinator serves it. False if the deadline came first.
bool wait_for_end(sql::Connection& connection, CampaignId campaign, Clock::time_point deadline);

}  // namespace tunefarm
