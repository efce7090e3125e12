#include "cli/record_table.h"

#include "common/base/statistics.h"
#include "coordinator/store/catalog.h"
#include "coordinator/store/results.h"

namespace tunefarm {
namespace {

// The value and its uncertainty.
std::pair<Cell, Cell> speed_up_cells(const store::StoredRecord& each) {
  if (!each.record.default_time) return {};
  const SpeedUp gain = speed_up(*each.record.default_time, each.record.time, each.speed_up_margin);
  return {gain.value, cell(gain.uncertainty)};
}

std::string remarks_on(const store::StoredRecord& each, const store::SolverRank& standing, const Target& target) {
  std::vector<std::string> remarks;
  if (is_interpreted(each.algorithm, target)) remarks.emplace_back("interpreted: says nothing of speed");
  if (each.stale == store::Staleness::broke) {
    remarks.emplace_back("broke later");
  } else if (each.stale) {
    remarks.push_back(fmt::format("stale: the {} changed", name_of(*each.stale)));
  }
  if (each.record.origin == Origin::imported) remarks.emplace_back("imported");
  if (each.was_searched_whole) remarks.push_back(fmt::format("searched whole by {}", target.traits().library));
  if (each.record.verification == Verification::none) remarks.emplace_back("unverified");
  if (each.record.verification == Verification::agreement) remarks.emplace_back("checked against other configs");
  if (each.record.repeatable == false) remarks.emplace_back("results vary between runs");
  if (each.record.workspace_bytes > 0) remarks.push_back(fmt::format("workspace {} B", each.record.workspace_bytes));
  if (standing.rank > 1 && standing.best_without_workspace) remarks.emplace_back("best with no workspace");
  if (standing.rank == 1 && !each.optimal) remarks.emplace_back("a solver was over the workspace limit");
  return join(remarks, "; ");
}

void print_for_people(const std::vector<store::StoredRecord>& records, store::TargetNames& name_of_target,
                      client::ParameterNames& names_of) {
  const std::vector<store::SolverRank> standings = store::rank_solvers(records);
  for (std::size_t i = 0; i < records.size();) {
    Table table{{"problem", "solver", "default ms", "best ms", "speed-up", "+/-", "config", "remarks"}};
    fmt::print("{}{}\n", i == 0 ? "" : "\n", name_of_target(records[i].target));
    for (const TargetId target = records[i].target; i < records.size() && records[i].target == target; ++i) {
      const Record& r = records[i].record;
      const auto [gain, uncertainty] = speed_up_cells(records[i]);
      const std::vector<NamedValue> named = names_of(r);
      table.add_row({r.problem, r.solver, cell(r.default_time), r.time.count(), gain, uncertainty,
                     named.empty() ? Cell{r.config} : Cell{named},
                     remarks_on(records[i], standings[i], name_of_target.target(target))});
    }
    table.print_text();
  }
}

void print_untimed(const std::vector<client::UntimedRecord>& records, store::TargetNames& name_of_target) {
  if (records.empty()) return;
  Table table{{"target", "problem", "solver", "config"}};
  for (const auto& [target, problem, solver, config] : records)
    table.add_row({name_of_target(target), problem, solver, config});
  fmt::print("\nImported with no time\n");
  table.print_text();
}

}  // namespace

void print_records(sql::Transaction& tx, const std::vector<store::StoredRecord>& records, const FormatOptions& format,
                   const std::vector<client::UntimedRecord>& untimed) {
  store::TargetNames name_of_target{tx};
  client::ParameterNames names_of{tx};
  if (format.for_people()) {
    print_for_people(records, name_of_target, names_of);
    return print_untimed(untimed, name_of_target);
  }
  Table table{{"problem",
               "solver",
               "config",
               "time_ms",
               "default_config",
               "default_time_ms",
               "speed_up",
               "algorithm",
               "rank",
               "workspace_bytes",
               "best_without_workspace",
               "optimal",
               "verification",
               "timing_mode",
               "weight",
               "target",
               "stale",
               "origin",
               "speed_up_uncertainty",
               "repeatable",
               "parameters",
               "interpreted",
               "searched_whole"}};
  const std::vector<store::SolverRank> standings = store::rank_solvers(records);
  for (auto standing = standings.begin(); const store::StoredRecord& each : records) {
    const Record& r = each.record;
    const auto [gain, uncertainty] = speed_up_cells(each);
    table.add_row({r.problem,
                   r.solver,
                   r.config,
                   r.time.count(),
                   cell(r.default_config),
                   cell(r.default_time),
                   gain,
                   each.algorithm,
                   standing->rank,
                   r.workspace_bytes,
                   flag(standing->best_without_workspace),
                   flag(each.optimal),
                   cell(r.verification),
                   r.origin == Origin::imported ? Cell{} : cell(r.timing_mode),
                   each.weight,
                   name_of_target(each.target),
                   cell(each.stale),
                   cell(r.origin),
                   uncertainty,
                   r.repeatable ? flag(*r.repeatable) : Cell{},
                   names_of(r),
                   flag(is_interpreted(each.algorithm, name_of_target.target(each.target))),
                   flag(each.was_searched_whole)});
    ++standing;
  }
  for (const auto& [target, problem, solver, config] : untimed) {
    table.add_row({problem,
                   solver,
                   config,
                   {},
                   {},
                   {},
                   {},
                   {},
                   {},
                   {},
                   {},
                   {},
                   cell(Verification::none),
                   {},
                   {},
                   name_of_target(target),
                   {},
                   cell(Origin::imported),
                   {},
                   {},
                   {},
                   {},
                   {}});
  }
  format.print(table);
}

}  // namespace tunefarm
