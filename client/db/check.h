#pragma once

#include <optional>

#include "client/db/item.h"
#include "miopen/files/flaw.h"
#include "sysdb/library/audit.h"
#include "sysdb/versions.h"

// Checks that need more than one line of a file. `file` is only for the reports.
namespace tunefarm::client {

// Reports nothing, since the reader has done so. Returns the number removed.
std::int64_t remove_impossible_times(miopen::FindDb& db);

// Reports and removes the perf configs that their solvers no longer accept. `solvers` override the built-in ones with
// their ids. With no target, only the values are checked, and not the constraints.
void remove_invalid_configs(miopen::PerfDb& db, const std::optional<Target>& target, const SolverList& solvers,
                            const fs::path& file, const miopen::ReportFlaw& report);

// Reports and removes the records whose key, time or config cannot be right, and those that a lookup would pass over.
// If a solver is neither in `solvers` nor built in, the file's own version of it checks its records.
void remove_faulty_records(SystemDb& db, const SolverList& solvers, const library::RecordAudit& audit,
                           const fs::path& file, const miopen::ReportFlaw& report);

// Reports each perf record that no find record leads to.
void check_perf_has_find(const miopen::Tables& tables, const fs::path& file, const miopen::ReportFlaw& report);

// Reports each time without a perf config, of a solver that has one for other problems. The reverse is no fault: AMD's
// find-dbs keep only the fastest few solvers.
void check_find_has_perf(const miopen::Tables& tables, const fs::path& file, const miopen::ReportFlaw& report);

}  // namespace tunefarm::client
