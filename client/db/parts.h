#pragma once

#include <optional>
#include <string>
#include <vector>

#include "miopen/files/flaw.h"
#include "miopen/files/tables.h"

// What a path given to a `db` command stands for. All of these throw InputError.
namespace tunefarm::client {

// The files of a database that belong to one kind of device: a native file, MIOpen's files, or both.
struct Part {
  std::string base;
  bool batch_norm = false;
  std::optional<fs::path> native;
  std::optional<fs::path> find;
  std::optional<fs::path> perf;
  std::optional<fs::path> kernels;

  [[nodiscard]] bool goes_with(const Part& other) const { return base == other.base && batch_norm == other.batch_norm; }
};

bool is_native_name(const fs::path& path);
// Whether it has the name of a database file, native or MIOpen's.
bool is_database_name(const fs::path& path);

// The file itself, or a folder's database files, sorted. There is at least one.
std::vector<fs::path> database_files(const fs::path& path);

// By the name alone. For a native file, the base is its stem.
Part part_of(const fs::path& file);

// A file gives one part, and a folder one for each base name. Where two files could fill one role, a system file goes
// before a user's, then text before SQLite, then HIP before OpenCL. The other is logged.
std::vector<Part> parts_of(const fs::path& path);

// The perf-db that stands beside a find-db, or the reverse.
std::optional<fs::path> partner_of(const fs::path& file);

// A native file gives its conv records.
miopen::Tables read_tables(const Part& part, const miopen::ReportFlaw& report);

// The partner's table is added to `tables`. Its flaws are only counted, in the log.
void read_partner(const fs::path& partner, miopen::Tables& tables);

}  // namespace tunefarm::client
