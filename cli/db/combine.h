#pragma once

#include <string>
#include <vector>

#include "common/files.h"
#include "sysdb/tools/merge.h"

namespace tunefarm {

// The conflicts that were settled in writing one file.
struct Combined {
  fs::path file;
  std::vector<fs::path> inputs;  // What an offer's `input` counts.
  std::vector<tools::Conflict> conflicts;
};

// Merges files or folders, oldest first, into a file or a folder. With one input, that converts it. What was skipped
// and what was written are logged.
std::vector<Combined> combine_databases(const std::vector<std::string>& inputs, const fs::path& out,
                                        tools::MergeRule rule);

}  // namespace tunefarm
