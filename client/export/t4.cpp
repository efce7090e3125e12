#include "client/export/t4.h"

#include "client/store.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "coordinator/store/catalog.h"
#include "coordinator/store/past_searches.h"
#include "search/recording/recording.h"
#include "spec/solver/manifest.h"

namespace tunefarm::client {
namespace {

// Letters and digits, with one underscore for each run of anything else.
// A string of the solver's stays one, even if it looks like a number.
Config typed_config(const Solver& solver, std::string_view perf_config) {
  Config config;
  const std::vector<std::string_view> fields = split(perf_config, ',');
  for (const ParamSpec& param : solver.params) {
    const std::string_view field = fields.at(config.size());
    const auto listed = std::ranges::find(param.values, field, &Value::text);
    config.push_back(listed != param.values.end() ? *listed : Value::parse(field));
  }
  return config;
}

}  // namespace

std::vector<fs::path> export_t4(sql::Transaction& tx, const ExportRequest& request) {
  if (!request.scope.campaign)
    throw InputError{"--format t4 writes one campaign's trials; give --campaign in place of --all or --release"};
  store::TargetNames name_of_target{tx};
  std::map<Hash, std::shared_ptr<const Solver>> solvers;
  std::vector<fs::path> files;
  std::int64_t without_trials = 0;
  std::int64_t of_miopen = 0;
  for (const store::ListedSearch& search : store::list_searches(tx, *request.scope.campaign, request.tags)) {
    std::shared_ptr<const Solver>& solver = solvers[search.bundle];
    if (!solver) solver = load_solver(store::find_bundle(tx, search.bundle).value());
    if (solver->kind->is_library()) {
      ++of_miopen;
      continue;
    }
    T4Document document{search.problem, solver->id, name_of_target(search.target)};
    for (const ParamSpec& param : solver->params) document.parameters.push_back(param.name);
    for (const store::TriedConfig& each : store::tried_configs(tx, search.id)) {
      document.results.push_back(
          {typed_config(*solver, each.config), each.fault, each.time.value_or(Millis{}), each.samples, each.stored_at});
    }
    if (document.results.empty()) {
      ++without_trials;
      continue;
    }
    // The search's number keeps apart the names that are cut to the same.
    files.push_back(request.folder / fmt::format("{}-{}-{}-{}.t4.json", underscored(document.solver).substr(0, 40),
                                                 underscored(document.problem).substr(0, 100),
                                                 underscored(document.target).substr(0, 40), number_of(search.id)));
    replace_file(files.back(), t4_text(document));
  }
  if (without_trials > 0) log::warn("no file for {} with no trials", counted(without_trials, "search", "searches"));
  if (of_miopen > 0)
    log::warn("no file for {} of MIOpen, whose configs are opaque", counted(of_miopen, "search", "searches"));
  return files;
}

}  // namespace tunefarm::client
