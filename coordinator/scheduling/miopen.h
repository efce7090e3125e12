#pragma once

#include "coordinator/scheduling/sharding.h"

// Scheduling for `miopen` targets. Only a worker can tell which of MIOpen's solvers apply, so a problem starts with a
// survey job, which belongs to a placeholder search. After that, each search is one job.
namespace tunefarm {

extern const Provider miopen_provider;

// Why a survey's offers cannot be stored; nothing if they can.
std::optional<std::string> flaw_in_survey(const std::vector<MiopenOffer>& offers);

// Makes the searches of a survey that is done. It may forget their cache entries.
void take_survey(const Context& context, const store::Job& job, const message::Survey& survey);

// The limits for a search that starts now.
MiopenLimits miopen_limits(const Context& context, const ActiveSearch& search);

}  // namespace tunefarm
