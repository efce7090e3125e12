#pragma once

#include "coordinator/scheduling/context.h"
#include "coordinator/store/jobs.h"

// How searches and finals move on.
namespace tunefarm {

// Call after anything that may have been a search's last work, or changed its prospects. Ends the searches that have
// nothing left, and after the last of them queues the finals job, or ends the finals. Under a budget, it also holds
// finals for a problem that has no record yet, and values the open searches. It may forget the searches' cache entries.
void settle(const Context& context, FinalsId finals);

// The default and the current record, as far as they are valid for the search and were never rejected in it.
std::vector<std::string> incumbents(sql::Transaction& tx, const ActiveSearch& search);

// Of a job's inputs. A problem's searches share inputs, and so a reference run. Finals get fresh ones.
std::uint64_t input_seed(const ActiveSearch& search, const store::Job& job);

// The search hands out no more configs. Call `settle` after this or `fail_search`.
void stop_search(const Context& context, SearchId search, store::Stop why);
void fail_search(const Context& context, FinalsId finals, SearchId search, const std::string& reason);

// Stops some of the searches whose campaigns have used up their budgets. False if there were none.
bool stop_overdrawn_searches(const Context& context);

// Fails every search that has a config in the job.
void abandon(const Context& context, const store::Job& job, const std::string& reason);

}  // namespace tunefarm
