#pragma once

#include <map>

#include "common/base/files.h"
#include "coordinator/store/sql.h"

// What must hold after the faults.
namespace tunefarm::chaos {

struct ReceiptAudit {
  std::int64_t acknowledged = 0;  // Distinct trials.
  std::int64_t stale_receipts = 0;
  std::int64_t invalid_receipts = 0;
  std::vector<std::string> missing;
};
// Looks in the store for each trial that the workers' taps saw accepted: the very measurement, known by the time that
// it took, and not another of the same config.
ReceiptAudit audit_receipts(sql::Transaction& tx, const fs::path& taps);

// Measurements that are stored twice, and configs that count twice for a search.
std::vector<std::string> doubled_trials(sql::Transaction& tx);

// By problem: its records, and each config's status and time.
std::map<std::string, std::vector<std::string>> results_by_problem(sql::Transaction& tx);

}  // namespace tunefarm::chaos
