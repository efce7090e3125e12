#pragma once

#include "spec/campaign/campaign.h"
#include "spec/campaign/draft.h"
#include "spec/space/space.h"

// T1 is the problem description that Kernel Tuner and KTT read. Every error here is an InputError that names the file
// and the key.
namespace tunefarm {

// By its ending, .json.
bool is_t1_file(const fs::path& path);

// One solver and one problem. The file is translated to a manifest, whose bundle holds the source and the data, so the
// rest of the farm knows nothing of T1.
Campaign load_t1_campaign(const fs::path& path);

// That manifest, its data and a campaign, as files beside the T1 file.
Draft draft_for_t1(const fs::path& path);

// Reads only ConfigurationSpace, so the language, the launch and the kernel's file do not matter.
Space load_t1_space(const fs::path& path);

}  // namespace tunefarm
