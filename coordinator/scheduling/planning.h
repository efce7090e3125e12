#pragma once

#include "coordinator/scheduling/context.h"

namespace tunefarm {

// Gives waiting campaigns the targets that workers now offer. Each pattern is bound once, so a target that appears
// later is not added.
void bind_offered_targets(const Context& context);

// The search that the solver would get, if any. Throws InputError where that search would fail at once.
std::optional<store::NewSearch> preview_search(const std::shared_ptr<const Solver>& solver, const Problem& problem,
                                               const Target& target, const CampaignSettings& settings);

// Makes the searches of the next few problems. False if none were left.
bool plan_some_searches(const Context& context);

}  // namespace tunefarm
