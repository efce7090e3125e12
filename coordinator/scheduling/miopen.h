#pragma once

#include "coordinator/scheduling/sharding.h"

// Scheduling for `miopen` targets. Only a worker can tell which of MIOpen's solvers apply, so a problem starts with a
// survey job, which belongs to a placeholder search. It lists each solver's configs, and the searches are then like
// any other. A solver that it cannot list is searched whole by MIOpen, in one more survey job.
namespace tunefarm {

extern const Provider miopen_provider;

// Why MIOpen cannot be asked about the problem with this key; nothing if it can.
std::optional<std::string> miopen_obstacle(const std::string& key);

// By its solver and its algorithm.
bool is_chosen(const MiopenChoice& choice, const MiopenOffer& offer);

// Why it cannot be stored; nothing if it can.
std::optional<std::string> flaw_in_answer(const MiopenAnswer& answer);

// Queues MIOpen's search for one that is unlisted, or else what an earlier one found under this toolchain.
void leave_search_to_miopen(const Context& context, const ActiveSearch& search, ToolchainId toolchain);

// Takes in a survey job that is done. It may forget the cache entries of its searches.
void take_survey(const Context& context, const store::Worker& worker, const store::Job& job,
                 const message::Survey& survey);

// The limits for a search that starts now.
MiopenLimits miopen_limits(const Context& context, const ActiveSearch& search);

}  // namespace tunefarm
