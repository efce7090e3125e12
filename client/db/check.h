#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "client/db/item.h"
#include "miopen/files/flaw.h"
#include "sysdb/library/audit.h"

// The faults that a reader cannot see in one line. `file` only names them.
namespace tunefarm::client {

// Says whether today's solvers accept a stored perf config.
class ConfigJudge {
 public:
  // `solvers` take the place of built-in ones with their ids.
  explicit ConfigJudge(std::vector<std::shared_ptr<const Solver>> solvers) : solvers_{std::move(solvers)} {}

  // By id or former id. Null for one that is not ours, as MIOpen's are not.
  [[nodiscard]] std::shared_ptr<const Solver> solver(const std::string& id) const;

  // Why the solver takes the config for none of the problems, if so. With no target only its values can be judged.
  static std::optional<std::string> objection(const std::shared_ptr<const Solver>& solver, std::string_view config,
                                              const std::vector<Problem>& problems,
                                              const std::optional<Target>& target);

 private:
  std::vector<std::shared_ptr<const Solver>> solvers_;
};

// The reader has reported these. Returns their number.
std::int64_t remove_impossible_times(miopen::FindDb& db);

// Reports and removes the perf configs that our solvers no longer accept.
void remove_invalid_configs(miopen::PerfDb& db, const std::optional<Target>& target, const ConfigJudge& judge,
                            const fs::path& file, const miopen::ReportFlaw& report);

// Reports and removes the records whose key, time or config cannot be right, and those that a lookup would pass over. A
// solver that `judge` does not know is judged by the file's own version of it.
void remove_faulty_records(SystemDb& db, const ConfigJudge& judge, const library::RecordAudit& audit,
                           const fs::path& file, const miopen::ReportFlaw& report);

// Reports each perf record that no find record leads to.
void check_perf_has_find(const miopen::Tables& tables, const fs::path& file, const miopen::ReportFlaw& report);

// Reports each time without a perf config, of a solver that has one for other problems. The reverse is no fault: AMD's
// find-dbs keep only the fastest few solvers.
void check_find_has_perf(const miopen::Tables& tables, const fs::path& file, const miopen::ReportFlaw& report);

}  // namespace tunefarm::client
