#pragma once

#include "coordinator/scheduling/context.h"
#include "coordinator/store/jobs.h"

// The state changes of searches and finals.
namespace tunefarm {

// Call whenever a search may have run out of work or changed in value. Ends the searches that have nothing left, and
// after the last one queues the finals job or ends the finals. Under a budget it also queues early finals for a problem
// with no record, and updates the searches' values, and gives them back what the campaign's last finals left. It may
// drop their cache entries.
void advance_finals(const Context& context, FinalsId finals);

// The default and the current record, as far as they are valid for the search and were never rejected in it.
std::vector<std::string> incumbents(sql::Transaction& tx, const ActiveSearch& search);

// The seed of a job's inputs. A problem's searches share inputs, so one reference run serves all. Finals get new ones.
std::uint64_t input_seed(const ActiveSearch& search, const store::Job& job);

// The search hands out no more configs. Call `advance_finals` after this or `fail_search`.
void stop_search(const Context& context, SearchId search, store::Stop why);
void fail_search(const Context& context, FinalsId finals, SearchId search, const std::string& reason);

// Ends some of the problems whose campaigns have reached their deadlines, with the records that they have. False if
// there were none.
bool end_overdue_finals(const Context& context);

// Fails every search that has a config in the job.
void abandon(const Context& context, const store::Job& job, const std::string& reason);

}  // namespace tunefarm
