#pragma once

#include <span>
#include <vector>

#include "client/db/listing.h"
#include "sysdb/streamed.h"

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

// There may be as many conflicts as items, so they are reported as they are found.
using ReportConflict = std::function<void(const Conflict&)>;

// The position of the winner among offers that come oldest first.
std::size_t pick_winner(const ItemId& id, std::span<const InputValue> offers, MergeRule rule,
                        const ReportConflict& report);

// Whether it has a time that can be a measurement.
bool is_measured(const InputValue& offer);

// Merges find-dbs, or perf-dbs, with their remainders. Inputs are spooled, so only the result is ever held whole.
class TableMerger {
 public:
  // `kind` is find or perf.
  explicit TableMerger(ItemKind kind) : kind_{kind} {}

  // The next input. A perf config has no time, so it is ranked by its solver's time in the same input's find-db. If
  // several problems share the perf key, the times are those of the problem that the most inputs have timed; of equals,
  // the slowest.
  void add(miopen::Tables input);
  // The find-db of the latest perf-db, where that came without it.
  void add_times(const miopen::FindDb& find);

  [[nodiscard]] miopen::Tables finish(MergeRule rule, const ReportConflict& report);

  struct ProblemTime {
    ItemId perf_item;
    std::string problem;
    Millis time{};
  };

 private:
  ItemKind kind_;
  std::vector<RowSource<ListedItem>> items_;   // By input.
  std::vector<RowSource<ProblemTime>> times_;  // By input, and each by perf item.
  miopen::Tables merged_;
};

// The inputs must have one target. Here a record's own date says what is newest, and times of different devices or
// timing modes decide nothing. Only the newest version of each solver is kept, and no record that any input refutes.
// Each record brings its solver and its code; a solver's model is the last input's that has one. Throws InputError if
// two solvers define one primitive differently.
StreamedDb merge_native(std::vector<StreamedDb> inputs, MergeRule rule, const ReportConflict& report);

}  // namespace tunefarm::client
