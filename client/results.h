#pragma once

#include "coordinator/store/progress.h"
#include "coordinator/store/rechecks.h"
#include "coordinator/store/results.h"

// Reading what campaigns came to.
namespace tunefarm::client {

// A perf config that was imported with no find-db item.
struct UntimedRecord {
  TargetId target{};
  std::string problem;
  std::string solver;
  std::string config;
};

struct RecordList {
  std::vector<store::StoredRecord> records;  // The measured ones, as store::get_records orders them, then the imported.
  std::vector<UntimedRecord> untimed;
};

// With `tags`, only those of the problems that have one, which no imported problem has.
RecordList list_records(sql::Transaction& tx, const store::RecordScope& scope, const std::vector<std::string>& tags);

// Gives the config of a record by name; nothing for one whose solver is a library's.
class ParameterNames {
 public:
  explicit ParameterNames(sql::Transaction& tx) : tx_{tx} {}
  std::vector<NamedValue> operator()(const Record& record);

 private:
  sql::Transaction& tx_;
  std::map<Hash, std::shared_ptr<const Solver>> solvers_;
};

// What became of an old record that a campaign measured again.
enum class Fate { same, faster, slower, broke, unchecked };
constexpr auto enum_names(Fate /*tag*/) { return names("same", "faster", "slower", "broke", "unchecked"); }
Fate fate_of(const store::Recheck& recheck);

struct CampaignOutcome {
  store::Progress progress;
  CampaignSettings settings;
  std::vector<store::StoredRecord> records;
  std::vector<store::Recheck> rechecks;

  // Whether every search is done and, in a revalidation, no record broke.
  [[nodiscard]] bool is_success() const;
};

CampaignOutcome read_outcome(sql::Transaction& tx, CampaignId campaign);

// These log nothing if there are no such records.
void warn_of_stale(const std::vector<store::StoredRecord>& records);
void warn_of_stale(sql::Transaction& tx);  // Among the current ones.
void warn_of_withdrawn(sql::Transaction& tx);

}  // namespace tunefarm::client
