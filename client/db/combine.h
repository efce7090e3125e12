#pragma once

#include <string>
#include <vector>

#include "client/db/merge.h"
#include "common/base/files.h"

namespace tunefarm::client {

// One written file, with the conflicts between its inputs.
struct Combined {
  fs::path file;
  std::vector<fs::path> inputs;  // InputValue::input is an index into these.
  std::vector<Conflict> conflicts;
};

// Merges files or folders, oldest first, into a file or a folder. With one input, that converts it. What the output has
// already is the oldest input of all. The inputs' flaws and what was written are logged.
std::vector<Combined> combine_databases(const std::vector<std::string>& inputs, const fs::path& out, MergeRule rule);

// Merges the find-dbs or the perf-dbs, whichever belong in `result.file`, and their remainders.
miopen::Tables merge_tables(std::vector<miopen::Tables> inputs, MergeRule rule, Combined& result);

// Throws InputError unless all have one target. `result.inputs` names them.
SystemDb merge_natives(std::vector<SystemDb> inputs, MergeRule rule, Combined& result);

// For a command that does not list conflicts.
void warn_of_conflicts(const Combined& combined);

}  // namespace tunefarm::client
