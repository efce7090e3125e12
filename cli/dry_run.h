#pragma once

#include "cli/open_store.h"
#include "cli/options.h"

namespace tunefarm {

// Prints how much work the campaign would be. It only reads the store, and does without one that does not exist.
void dry_run(const Campaign& campaign, const StoreOptions& store, const FormatOptions& format);

}  // namespace tunefarm
