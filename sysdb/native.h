#pragma once

#include <string>

#include "common/base/files.h"
#include "sysdb/contents.h"

// The native system DB: one SQLite file for each target. docs/reference/system-db.md describes its tables.
namespace tunefarm {

// Differs between any two targets. It holds only letters, digits, '_' and '-', and ends in ".tfdb".
std::string native_file_name(const Target& target);

// The file appears whole or not at all. The same contents, in any order, give the same bytes. Every record's solver
// must be among `db.solvers`; its build and code object may be absent.
void write_native(const SystemDb& db, const fs::path& path);

// Lists come sorted, records by problem and solver. Throws InputError for a foreign, damaged or newer file.
SystemDb read_native(const fs::path& path);

}  // namespace tunefarm
