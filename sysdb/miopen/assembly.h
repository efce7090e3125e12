#pragma once

#include <optional>

#include "sysdb/contents.h"
#include "sysdb/miopen/tables.h"

// Between records and MIOpen's tables, which keep a record's time and its perf config under two different keys.
namespace tunefarm::miopen {

// What the tables can say of one problem and solver: a time, a perf config or both.
struct Entry {
  struct Found {
    Millis time{};
    std::int64_t workspace_bytes = 0;
    Algorithm algorithm = Algorithm::direct;
  };

  std::string problem;  // Its find key.
  std::string solver;
  std::optional<Found> found;
  std::optional<std::string> config;
};

// Gives each find item its perf config, if it has one. A perf item that no find item uses becomes an entry of the
// smallest problem that has its key.
void for_each_entry(const Tables& tables, const std::function<void(const Entry&)>& visit);

// The entries of its conv records. What is left out is logged.
std::vector<Entry> entries_of(const SystemDb& db);

// Builds tables from entries, laid over those that it starts with.
class Assembly {
 public:
  explicit Assembly(Tables base = {}) : tables_{std::move(base)} {}

  // What is added from now on replaces what was added before.
  void start_layer();

  // Where the problems of one layer share a perf key, the one with the most weight x time has its way: it has the most
  // to lose. Each choice between different configs is logged.
  void add(const Entry& entry, std::int64_t weight = 1);

  [[nodiscard]] Tables finish();

 private:
  struct Claim {
    double stake = 0;
    std::string problem;
    std::string config;
    int problems = 1;
    bool contested = false;
  };

  Tables tables_;
  std::map<std::pair<std::string, std::string>, Claim> claims_;  // By perf key and solver.
};

// The tables of a system DB alone.
Tables tables_of(const SystemDb& db);

}  // namespace tunefarm::miopen
