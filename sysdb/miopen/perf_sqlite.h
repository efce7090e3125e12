#pragma once

#include "sysdb/miopen/flaw.h"
#include "sysdb/miopen/names.h"
#include "sysdb/miopen/tables.h"

// The perf-db as SQLite. files.h has the contract.
namespace tunefarm::miopen {

PerfDb read_perf_sqlite(const fs::path& path, const FileName& name, const ReportFlaw& report);

// Whether the tables have a column for each field of a perf key. They have none for TF32.
bool sqlite_can_hold(std::string_view key);

// Writes a new, plain file. Every key must pass from_perf_key.
void write_perf_sqlite(const PerfDb& db, const fs::path& path);

}  // namespace tunefarm::miopen
