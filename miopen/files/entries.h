#pragma once

#include <optional>

#include "miopen/files/tables.h"
#include "sysdb/streamed.h"

// Converts between records and MIOpen's tables, which keep a record's time and perf config under two different keys.
namespace tunefarm::miopen {

// What the tables can say of one problem and solver: a time, a perf config or both.
struct Entry {
  struct Found {
    Millis time{};
    std::int64_t workspace_bytes = 0;
    Algorithm algorithm = Algorithm::direct;
  };

  std::string problem;  // Its find key. For a config alone whose perf key we cannot interpret, that key.
  std::string solver;
  std::optional<Found> found;
  std::optional<std::string> config;  // For a measured entry, nothing means that the default was best.
  Origin origin = Origin::imported;
};

// Gives each find item its perf config, if it has one. A perf item that no find item uses becomes an entry of the
// smallest problem that has its key.
void for_each_entry(const Tables& tables, const std::function<void(const Entry&)>& visit);

// The perf key of an entry's config.
std::string config_key_of(const Entry& entry);

// As MIOpen prints its own times.
Millis to_six_digits(Millis time);

// The entries of its conv records. What is left out is logged.
std::vector<Entry> entries_of(const SystemDb& db);

// Builds tables from entries, laid over those that it starts with.
class TableBuilder {
 public:
  explicit TableBuilder(Tables base = {}) : tables_{std::move(base)} {}

  // Replaces an earlier entry's time for the same problem and solver, and its config if it has one.
  void add(const Entry& entry, std::int64_t weight = 1);

  // Where problems share a perf key, a measured entry beats an imported one. After that, the greatest weight x time
  // wins, since that problem has the most to lose. If the winner was fastest with the default config, the key keeps its
  // installed or imported config. Each choice between different configs is logged.
  [[nodiscard]] Tables finish();

 private:
  struct ConfigCandidate {
    bool measured = false;
    double stake = 0;
    std::string problem;
    std::optional<std::string> config;
    auto operator<=>(const ConfigCandidate&) const = default;
  };

  Tables tables_;
  std::int64_t zero_times_dropped_ = 0;
  std::map<std::pair<std::string, std::string>, std::vector<ConfigCandidate>> candidates_;  // By perf key and solver.
};

// The tables of a system DB alone.
Tables tables_of(const StreamedDb& db);

}  // namespace tunefarm::miopen
