#pragma once

#include <span>
#include <vector>

#include "client/db/item.h"

// Merges databases item by item. An item is one solver's entry for one key. Inputs come oldest first.
namespace tunefarm::client {

// Under either rule an impossible time loses to any other. `fastest` falls back on `newest` where times cannot decide.
enum class MergeRule { fastest, newest };
constexpr auto enum_names(MergeRule /*tag*/) { return names("fastest", "newest"); }

struct InputValue {
  std::size_t input = 0;
  ItemValue value;  // For a perf item, with the find-db time that ranked it, if any.
};

// One for each item that lost to a different one.
struct Conflict {
  ItemId id;
  InputValue kept;
  InputValue dropped;
};

miopen::FindDb merge_find(std::span<const miopen::Tables> inputs, MergeRule rule, std::vector<Conflict>& conflicts);

// A perf config has no time, so it is ranked by its solver's time in the same input's find-db. If several problems
// share the perf key, the times are those of the problem that the most inputs have timed; of equals, the slowest.
miopen::PerfDb merge_perf(std::span<const miopen::Tables> inputs, MergeRule rule, std::vector<Conflict>& conflicts);

// The inputs must have one target. Here a record's own date says what is newest, and times of different devices or
// timing modes decide nothing. Only the newest version of each solver is kept, and no record that any input refutes.
// Each record brings its solver and its code; a solver's model is the last input's that has one. Throws InputError if
// two solvers define one primitive differently.
SystemDb merge_native(std::vector<SystemDb> inputs, MergeRule rule, std::vector<Conflict>& conflicts);

}  // namespace tunefarm::client
