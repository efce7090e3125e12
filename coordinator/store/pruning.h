#pragma once

#include "coordinator/store/sql.h"

namespace tunefarm::store {

// Deletes the trials of the campaigns that ended at least `age` ago, and returns how many. It keeps:
//  - the finals behind each record, and each trial that withdrew a record;
//  - what a younger campaign has reused, and what one that has not ended could still reuse;
//  - each trial in which a config crashed or computed wrongly, so that the config is never served;
//  - the rejections of a config of which a pass is kept, since reuse would otherwise take it for good.
// Submissions wait until the transaction ends.
std::int64_t prune_trials(sql::Transaction& tx, Millis age);

}  // namespace tunefarm::store
