#pragma once

#include "coordinator/scheduling/context.h"

// What workers send is checked here before it is stored.
namespace tunefarm {

// A repeat of a report stores nothing more, and is accepted again. The finals of a job that it ends may be added to
// `unsettled`, for the caller to settle before the transaction goes on to other things than reports.
message::Receipt take_report(const Context& context, Member& member, const message::Report& report,
                             std::set<FinalsId>& unsettled);

// Throws InputError unless the object is what its builds say it is.
void take_object(const Context& context, const message::StoreObject& upload);

}  // namespace tunefarm
