#pragma once

#include <optional>
#include <string>
#include <vector>

#include "miopen/files/flaw.h"
#include "miopen/files/names.h"

// Finding and reading the files that `import` is given.
namespace tunefarm {

// The files that are about one target. Where two clash, the later one has its way.
struct ImportSource {
  Target target;
  std::string base_name;
  std::vector<fs::path> table_files;
  std::vector<fs::path> kernel_files;
};

// A folder stands for the database files in it. As in MIOpen, a user's file goes over a system one. `target` is for all
// the files, in place of what their names say. Throws InputError for a file that cannot be imported.
std::vector<ImportSource> find_import_sources(const std::vector<std::string>& paths,
                                              const std::optional<Target>& target);

// Logs each record that is left out or replaced.
miopen::Tables read_import_tables(const ImportSource& source, const miopen::ReportFlaw& report);

// The key of each problem that the tables know, one a line.
std::string problem_lines(const miopen::Tables& tables);

}  // namespace tunefarm
