#pragma once

#include <vector>

#include "common/files.h"
#include "sysdb/contents.h"

namespace tunefarm {

// Writes the conv records as MIOpen's text find-db and perf-db, under MIOpen's names for the target, and returns the
// two paths in that order. With no conv record it writes nothing. Each file appears whole or not at all. What is left
// out, and what MIOpen would ignore, is logged.
std::vector<fs::path> write_miopen_text(const SystemDb& db, const fs::path& folder);

}  // namespace tunefarm
