#pragma once

#include "coordinator/scheduling/context.h"

// What workers send is checked here before it is stored.
namespace tunefarm {

// A repeated report stores nothing, and is accepted again. If the report ends a job, its finals may be added to
// `to_advance`. The caller must call `advance_finals` on them before it serves anything but reports.
message::Receipt take_report(const Context& context, Member& member, const message::Report& report,
                             std::set<FinalsId>& to_advance);

// Throws InputError unless the object's hash matches its builds.
void take_object(const Context& context, const message::StoreObject& upload);

}  // namespace tunefarm
