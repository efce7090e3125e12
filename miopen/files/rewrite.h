#pragma once

#include <optional>

#include "miopen/files/kernels.h"
#include "miopen/files/names.h"
#include "miopen/files/tables.h"

// Reading a file in order to write its contents again, so that none of them may be lost. All throw InputError.
namespace tunefarm::miopen {

// A find-db's or perf-db's table, with its unread lines. Refuses a file that has text but nothing like a record.
Tables read_for_rewrite(const fs::path& path, const ReportFlaw& report);

// Writes the table that the file's name calls for, and its unread lines.
void rewrite_file(const Tables& tables, const fs::path& path);

// Damaged kernels go to `damaged`. Write those last, so that an intact kernel of the same name wins.
void read_kernels_for_rewrite(const fs::path& path, const ReportFlaw& report, const VisitKernel& visit,
                              std::vector<Kernel>& damaged);

// Whether a file that is to be written has contents already. Refuses one that cannot be replaced without loss: an
// SQLite file that is unreadable, is in use, or has tables or columns that we do not write.
bool needs_merge(const fs::path& output);

// The existing contents of a find-db or perf-db that is about to be written, if it has any.
std::optional<Tables> read_output(const fs::path& output, const ReportFlaw& report);

// For a perf-db that is written both as text and as SQLite: without what only the other file can hold.
Tables tables_for_format(Format format, Tables tables);

}  // namespace tunefarm::miopen
