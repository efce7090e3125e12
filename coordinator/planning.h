#pragma once

#include "coordinator/context.h"

namespace tunefarm {

// Gives waiting campaigns the targets that workers now offer. A pattern is bound once, to all that match it then.
void bind_offered_targets(const Context& context);

// Makes the searches of the next few problems. False if none were left.
bool plan_some_searches(const Context& context);

}  // namespace tunefarm
