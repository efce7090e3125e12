#pragma once

#include "cli/options.h"
#include "coordinator/store/rechecks.h"
#include "coordinator/store/results.h"

// Telling the user about stale records, and what became of them.
namespace tunefarm {

// These log nothing if there are no such records.
void warn_of_stale(const std::vector<store::StoredRecord>& records);
void warn_of_stale(sql::Transaction& tx);  // Among the current ones.
void warn_of_withdrawn(sql::Transaction& tx);

void print_rechecks(sql::Transaction& tx, const std::vector<store::Recheck>& rechecks, const FormatOptions& format);

// Logs a tally for a revalidation, and otherwise each record that broke. Returns whether any did.
bool log_rechecks(const std::vector<store::Recheck>& rechecks, bool revalidate);

}  // namespace tunefarm
