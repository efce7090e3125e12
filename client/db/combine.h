#pragma once

#include <string>
#include <vector>

#include "client/db/merge.h"
#include "common/base/files.h"

namespace tunefarm::client {

// One written file.
struct Combined {
  fs::path file;
  std::vector<fs::path> inputs;  // InputValue::input is an index into these.
  std::int64_t conflicts = 0;
  std::optional<Conflict> first_conflict;

  void count(const Conflict& conflict) {
    if (conflicts++ == 0) first_conflict = conflict;
  }
};

using ListConflict = std::function<void(const Combined&, const Conflict&)>;

// Merges files or folders, oldest first, into a file or a folder. With one input, that converts it. What the output has
// already is the oldest input of all. The inputs' flaws and what was written are logged. `list` gets each conflict
// before anything is committed.
std::vector<Combined> combine_databases(const std::vector<std::string>& inputs, const fs::path& out, MergeRule rule,
                                        const ListConflict& list = {});

// The kind of item in a find-db or perf-db of this name.
ItemKind table_kind_of(const fs::path& file);

// Throws InputError unless all have one target. `result.inputs` names them.
void check_one_target(std::span<const StreamedDb> inputs, const Combined& result);

// For a command that does not list conflicts.
void warn_of_conflicts(const Combined& combined);

}  // namespace tunefarm::client
