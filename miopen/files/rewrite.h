#pragma once

#include <optional>

#include "miopen/files/kernels.h"
#include "miopen/files/names.h"
#include "miopen/files/tables.h"

// Reading a file in order to write its contents again, so that none of them may be lost. All throw InputError.
namespace tunefarm::miopen {

// A find-db's or perf-db's table, and its remainder. Refuses a file that has text but nothing like a record.
Tables read_for_rewrite(const fs::path& path, const ReportFlaw& report);

// The table and the remainder that belong in a file of this name.
void rewrite_file(const Tables& tables, const fs::path& path);

// A damaged kernel is added to `damaged`. Write those last, so that a sound one has its way.
void read_kernels_for_rewrite(const fs::path& path, const ReportFlaw& report, const VisitKernel& visit,
                              std::vector<Kernel>& damaged);

// Whether a file that is to be written has contents already. Refuses one that cannot be replaced without loss: an
// SQLite file that is unreadable, is in use, or has tables or columns that we do not write.
bool needs_merge(const fs::path& output);

// The contents of a find-db or perf-db that is to be written, if it is occupied.
std::optional<Tables> read_output(const fs::path& output, const ReportFlaw& report);

// For a perf-db that is written both as text and as SQLite: without what only the other file can hold.
Tables tables_for_format(Format format, const Tables& tables);

}  // namespace tunefarm::miopen
