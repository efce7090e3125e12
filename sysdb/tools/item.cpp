#include "sysdb/tools/item.h"

#include <set>

#include "common/text.h"

namespace tunefarm::tools {

std::string ItemValue::describe() const {
  std::vector<std::string> parts;
  if (time) parts.push_back(fmt::format("{} ms", time->count()));
  if (workspace_bytes > 0) parts.push_back(fmt::format("{} bytes", *workspace_bytes));
  if (algorithm) parts.emplace_back(name_of(*algorithm));
  if (config && !config->empty()) parts.push_back(*config);
  if (hash) parts.push_back("#" + hash->substr(0, 8));
  return join(parts, " ");
}

ItemValue value_of(const miopen::FindItem& item) { return {item.time, item.workspace_bytes, item.algorithm}; }

ItemValue value_of(const miopen::PerfItem& item) { return {.config = item.config}; }

ItemValue value_of(const miopen::Kernel& kernel) { return {.hash = kernel.md5}; }

ItemValue value_of(const Record& record) {
  return {record.time, record.workspace_bytes, std::nullopt, record.config, record.solver_bundle.hex};
}

void drop_leftovers(SystemDb& db, const std::vector<Record>& removed) {
  std::set<Hash> bundles;
  std::set<std::optional<Hash>> builds;
  for (const Record& record : removed) {
    // A model needs its version of the solver, and may choose a config that no record has.
    if (std::ranges::count(db.models, record.solver_bundle, &SolverModel::solver_bundle) > 0) continue;
    bundles.insert(record.solver_bundle);
    builds.insert(record.build);
  }
  for (const Record& record : db.records) {
    bundles.erase(record.solver_bundle);
    builds.erase(record.build);
  }
  std::set<Hash> objects;
  for (const Build& build : db.builds) {
    if (builds.contains(build.key)) objects.insert(build.object);
  }
  std::erase_if(db.solvers, [&](const auto& solver) { return bundles.contains(solver->bundle.hash()); });
  std::erase_if(db.builds, [&](const Build& build) { return builds.contains(build.key); });
  for (const Build& build : db.builds) objects.erase(build.object);
  for (const Hash& object : objects) db.objects.erase(object);
}

}  // namespace tunefarm::tools
