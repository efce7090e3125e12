#pragma once

#include <optional>
#include <vector>

#include "common/domain/target.h"
#include "miopen/files/kernels.h"
#include "miopen/files/tables.h"

namespace tunefarm::miopen {

// A folder of system DBs, such as the one that comes with MIOpen. It is only read.
class Installation {
 public:
  // Throws InputError unless the folder holds one of MIOpen's system DBs.
  explicit Installation(const fs::path& folder);

  // How its files spell the target, if it has any for it. MIOpen's versions differ in this.
  [[nodiscard]] std::optional<std::string> base_name_for(const Target& target) const;

  // These give nothing where there is no such file. rewrite.h has their contract.
  [[nodiscard]] Tables read_tables(const std::string& base, const ReportFlaw& report) const;
  void read_kernels(const std::string& base, const ReportFlaw& report, const VisitKernel& visit,
                    std::vector<Kernel>& damaged) const;

  [[nodiscard]] const fs::path& folder() const { return folder_; }
  // Relative to the folder, and sorted.
  [[nodiscard]] const std::vector<fs::path>& files() const { return files_; }

 private:
  [[nodiscard]] std::optional<fs::path> find(const std::string& name) const;

  fs::path folder_;
  std::vector<fs::path> files_;
};

}  // namespace tunefarm::miopen
