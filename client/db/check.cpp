#include "client/db/check.h"

#include <set>

#include "common/base/text.h"
#include "miopen/files/files.h"
#include "spec/problem/conv_keys.h"
#include "spec/solver/instance.h"
#include "spec/solver/manifest.h"
#include "sysdb/versions.h"

namespace tunefarm::client {
namespace {

using FlawKind = miopen::Flaw::Kind;

std::optional<std::string> why_invalid_values(const Solver& solver, std::string_view config) {
  const std::vector<std::string_view> values = config.empty() ? std::vector<std::string_view>{} : split(config, ',');
  if (values.size() != solver.params.size()) {
    return fmt::format("it has {}, not {}", counted(std::ssize(values), "value"), solver.params.size());
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const ParamSpec& param = solver.params[i];
    const auto is_in = [&](const auto& list) { return std::ranges::find(list, values[i], &Value::text) != list.end(); };
    if (!is_in(param.values) && !is_in(param.spare)) return fmt::format("{} is no value of {}", values[i], param.name);
  }
  return std::nullopt;
}

std::optional<std::string> why_invalid_for(const std::shared_ptr<const Solver>& solver, std::string_view config,
                                           const Problem& problem, const Target& target) {
  try {
    const Instance instance{solver, problem, target};
    if (instance.obstacle()) return "it does not apply, as " + *instance.obstacle();
    return instance.parse_config(config) ? std::nullopt : std::optional<std::string>{"it breaks a constraint"};
  } catch (const InputError& error) {
    return error.what();
  }
}

// For a backward problem, a perf key gives only y's size, and up to `stride` lengths of x lead to that size. Returns
// the problems with the shortest and the longest x.
std::vector<Problem> problems_sharing(const std::string& key) {
  ConvProblem conv = from_perf_key(key);
  std::vector<Problem> problems{to_problem(conv)};
  if (conv.direction == Direction::forward) return problems;
  for (ConvAxis& axis : conv.axes) axis.in = std::max(axis.in, axis.shortest_in_for(axis.out() + 1) - 1);
  if (Problem largest = to_problem(conv); largest.key != problems[0].key) problems.push_back(std::move(largest));
  return problems;
}

std::string refusal(std::string_view solver, std::string_view config, std::string_view key, std::string_view cause) {
  return fmt::format("{} no longer accepts the config '{}' for {}: {}", solver, shorten(config, 160), key, cause);
}

// By id or former id. Null for one of MIOpen's.
std::shared_ptr<const Solver> solver_by_id(const SolverList& solvers, const std::string& id) {
  const auto given = std::ranges::find_if(solvers, [&](const auto& each) {
    return each->id == id || std::ranges::find(each->former_ids, id) != each->former_ids.end();
  });
  return given != solvers.end() ? *given : find_builtin_solver(id);
}

// Nothing if the config is valid for at least one of the problems.
std::optional<std::string> why_invalid(const std::shared_ptr<const Solver>& solver, std::string_view config,
                                       const std::vector<Problem>& problems, const std::optional<Target>& target) {
  std::optional<std::string> cause = why_invalid_values(*solver, config);
  if (cause || !target) return cause;
  for (const Problem& problem : problems) {
    cause = why_invalid_for(solver, config, problem, *target);
    if (!cause) break;
  }
  return cause;
}

}  // namespace

std::int64_t remove_impossible_times(miopen::FindDb& db) {
  return remove_items(db, [](const auto& /*key*/, const auto& item) { return !miopen::is_possible_time(item.time); });
}

void remove_invalid_configs(miopen::PerfDb& db, const std::optional<Target>& target, const SolverList& solvers,
                            const fs::path& file, const miopen::ReportFlaw& report) {
  remove_items(db, [&](const std::string& key, const miopen::PerfItem& item) {
    const auto solver = solver_by_id(solvers, item.solver);
    if (!solver || !find_key_for(key)) return false;
    const auto cause = why_invalid(solver, item.config, problems_sharing(key), target);
    if (cause) report({FlawKind::invalid_config, file, 0, key, refusal(item.solver, item.config, key, *cause)});
    return cause.has_value();
  });
}

void remove_faulty_records(SystemDb& db, const SolverList& solvers, const library::RecordAudit& audit,
                           const fs::path& file, const miopen::ReportFlaw& report) {
  const SolversByBundle own = by_bundle(db);
  remove_records(db, [&](const Record& record, const Solver& /*solver*/) {
    const auto fault = [&](FlawKind kind, std::string message) {
      report({kind, file, 0, record.problem, std::move(message)});
      return true;
    };
    Problem problem;
    try {
      problem = Problem::from_key(record.problem);
    } catch (const InputError& error) {
      return fault(FlawKind::malformed, error.what());
    }
    if (!miopen::is_possible_time(record.time)) {
      return fault(FlawKind::impossible_time, fmt::format("{} has a time of {} ms for {}, which is no measurement",
                                                          record.solver, record.time.count(), record.problem));
    }
    std::shared_ptr<const Solver> solver = solver_by_id(solvers, record.solver);
    if (!solver || solver->primitive.name != problem.primitive) solver = own.at(record.solver_bundle);
    // MIOpen's perf configs are opaque.
    if (!solver || db.target.traits().is_library()) return false;
    const auto cause = why_invalid(solver, record.config, {problem}, db.target);
    if (cause) return fault(FlawKind::invalid_config, refusal(record.solver, record.config, record.problem, *cause));
    const auto why = audit(record);
    return why && fault(FlawKind::passed_over, fmt::format("lookups pass over the record of {} for {}: {}",
                                                           record.solver, record.problem, *why));
  });
}

void check_perf_has_find(const miopen::Tables& tables, const fs::path& file, const miopen::ReportFlaw& report) {
  std::set<std::string> reached;
  for (const auto& [key, record] : tables.find) reached.insert(perf_key_for(key).value_or(""));
  for (const auto& [key, record] : tables.perf) {
    if (reached.contains(key) || !find_key_for(key)) continue;
    report(
        {FlawKind::disagreement, file, 0, key, fmt::format("{} is tuned, but the find-db has no record for it", key)});
  }
}

void check_find_has_perf(const miopen::Tables& tables, const fs::path& file, const miopen::ReportFlaw& report) {
  std::set<std::string_view> tunable;
  for (const auto& [key, record] : tables.perf) {
    for (const miopen::PerfItem& item : record) tunable.insert(item.solver);
  }
  for (const auto& [key, record] : tables.find) {
    std::string shared_key;
    for (const miopen::FindItem& item : record) {
      if (!tunable.contains(item.solver)) continue;
      if (shared_key.empty()) shared_key = perf_key_for(key).value_or("");
      if (shared_key.empty()) break;
      if (miopen::find_item(tables.perf, shared_key, item.solver) != nullptr) continue;
      report({FlawKind::disagreement, file, 0, key,
              fmt::format("{} has a time for {}, but the perf-db has no config for it", item.solver, key)});
    }
  }
}

}  // namespace tunefarm::client
