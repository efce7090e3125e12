#pragma once

#include <optional>
#include <set>
#include <vector>

#include "common/target.h"
#include "sysdb/miopen/kernels.h"
#include "sysdb/miopen/tables.h"

namespace tunefarm::miopen {

// A folder of system DBs, such as the one that comes with MIOpen. It is only read.
class Installation {
 public:
  // One with no files.
  Installation() = default;
  // Throws InputError unless the folder holds one of MIOpen's system DBs.
  explicit Installation(const fs::path& folder);

  // How its files spell the target, if it has any for it. MIOpen's versions differ in this.
  [[nodiscard]] std::optional<std::string> base_name_for(const Target& target) const;

  // These give nothing where there is no such file. What is wrong with a record is logged.
  [[nodiscard]] Tables read_tables(const std::string& base) const;
  void read_kernels(const std::string& base, const VisitKernel& visit) const;

  // Copies every file into `folder`, but those whose names are in `replaced`. Returns their names.
  std::vector<fs::path> copy_into(const fs::path& folder, const std::set<fs::path>& replaced) const;

 private:
  [[nodiscard]] std::optional<fs::path> find(const std::string& name) const;

  fs::path folder_;
  std::vector<fs::path> files_;  // Relative to it, and sorted.
};

}  // namespace tunefarm::miopen
