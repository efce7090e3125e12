#pragma once

#include <optional>
#include <string_view>

#include "common/base/files.h"

namespace tunefarm::worker {

// TUNEFARM_LOCK_DIR, or a folder that all of a host's users share.
fs::path lock_folder();

// Keeps other workers, of any user, off the device for as long as the descriptor is open. Nothing if one has it.
std::optional<Descriptor> try_lock_device(const fs::path& folder, std::string_view uid);

}  // namespace tunefarm::worker
