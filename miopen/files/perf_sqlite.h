#pragma once

#include "miopen/files/flaw.h"
#include "miopen/files/names.h"
#include "miopen/files/tables.h"

// The perf-db as SQLite. files.h has the contract.
namespace tunefarm::miopen {

PerfDb read_perf_sqlite(const fs::path& path, const FileName& name, const ReportFlaw& report);

// Whether the tables have a column for each field of a perf key. They have none for TF32.
bool sqlite_can_hold(std::string_view key);
// Only an item, of a solver that `db` does not have for its key.
bool sqlite_can_hold(const Unread& unread, const PerfDb& db);

// Writes a new, plain file.
void write_perf_sqlite(const PerfDb& db, const Remainder& rest, const fs::path& path);

}  // namespace tunefarm::miopen
