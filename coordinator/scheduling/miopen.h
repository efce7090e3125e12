#pragma once

#include "coordinator/scheduling/sharding.h"

// Where the work on a `miopen` target differs from the rest. Only a worker can tell which of MIOpen's solvers apply, so
// a problem starts with a survey job, for which a search stands in until it is done. Then each search is one job.
namespace tunefarm {

// Adds the problem's finals, and queues its survey unless MIOpenDriver cannot run it.
void plan_survey(const Context& context, const store::Unplanned& batch, const store::Unplanned::Entry& problem);

// Why a survey's offers cannot be stored; nothing if they can.
std::optional<std::string> flaw_in_survey(const std::vector<MiopenOffer>& offers);

// Makes the searches of a survey that is done. It may forget their cache entries.
void take_survey(const Context& context, const store::Job& job, const message::Survey& survey);

// Queues the job of the most valuable open search, or reuses an earlier one's trials.
Sharding queue_miopen_search(const Context& context, const Opening& opening);

// Of a search that is handed out now.
MiopenLimits miopen_limits(const Context& context, const ActiveSearch& search);

// Adds what a worker needs to know for a job on a `miopen` target.
void add_miopen_orders(const Context& context, message::Job& job);

}  // namespace tunefarm
