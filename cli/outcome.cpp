#include "cli/outcome.h"

#include "cli/commands.h"
#include "cli/open_store.h"
#include "cli/revalidation.h"
#include "common/log.h"
#include "coordinator/search/ranking.h"
#include "coordinator/store/progress.h"

namespace tunefarm {
namespace {

Cell speed_up(const Record& record) { return record.default_time ? Cell{*record.default_time / record.time} : Cell{}; }

Cell flag(bool value) { return std::int64_t{value ? 1 : 0}; }

std::string remarks_on(const store::StoredRecord& each, const Standing& standing) {
  std::vector<std::string> remarks;
  if (each.stale == store::Staleness::broke) {
    remarks.emplace_back("broke later");
  } else if (each.stale) {
    remarks.push_back(fmt::format("stale: the {} changed", name_of(*each.stale)));
  }
  if (each.record.verification == Verification::none) remarks.emplace_back("unverified");
  if (each.record.workspace_bytes > 0) remarks.push_back(fmt::format("workspace {} B", each.record.workspace_bytes));
  if (standing.rank > 1 && standing.best_without_workspace) remarks.emplace_back("best with no workspace");
  if (standing.rank == 1 && !each.optimal) remarks.emplace_back("a solver was over the workspace limit");
  return join(remarks, "; ");
}

void print_for_people(const std::vector<store::StoredRecord>& records, TargetNames& name_of_target) {
  const std::vector<Standing> standings = rank_solvers(records);
  for (std::size_t i = 0; i < records.size();) {
    Table table{{"problem", "solver", "config", "default ms", "best ms", "speed-up", "rank", "remarks"}};
    fmt::print("{}{}\n", i == 0 ? "" : "\n", name_of_target(records[i].target));
    for (const TargetId target = records[i].target; i < records.size() && records[i].target == target; ++i) {
      const Record& r = records[i].record;
      table.add_row({r.problem, r.solver, r.config, cell(r.default_time), r.time.count(), speed_up(r),
                     standings[i].rank, remarks_on(records[i], standings[i])});
    }
    table.print_text();
  }
}

}  // namespace

void print_records(sql::Transaction& tx, const std::vector<store::StoredRecord>& records, const FormatOptions& format) {
  TargetNames name_of_target{tx};
  if (format.for_people()) return print_for_people(records, name_of_target);
  Table table{{"problem", "solver", "config", "time_ms", "default_config", "default_time_ms", "speed_up", "algorithm",
               "rank", "workspace_bytes", "best_without_workspace", "optimal", "verification", "timing_mode", "weight",
               "target", "stale"}};
  const std::vector<Standing> standings = rank_solvers(records);
  for (auto standing = standings.begin(); const auto& [target, weight, algorithm, optimal, r, stale] : records) {
    table.add_row({r.problem, r.solver, r.config, r.time.count(), cell(r.default_config), cell(r.default_time),
                   speed_up(r), algorithm, standing->rank, r.workspace_bytes, flag(standing->best_without_workspace),
                   flag(optimal), cell(r.verification), cell(r.timing_mode), weight, name_of_target(target),
                   cell(stale)});
    ++standing;
  }
  format.print(table);
}

void log_shortfalls(sql::Transaction& tx, CampaignId campaign) {
  TargetNames name_of_target{tx};
  std::string last_log;
  for (const store::Shortfall& each : store::shortfalls(tx, campaign)) {
    const std::string where = fmt::format("{} on {}", each.problem, name_of_target(each.target));
    if (!each.solver) {
      log::warn("no solver can run {}: {}", where, each.reason);
      continue;
    }
    log::warn("the search of {} for {} failed: {}", *each.solver, where, shorten(trim(each.reason), 2000));
    if (each.first_log && std::exchange(last_log, *each.first_log) != *each.first_log) {
      log::info("its first rejection: {}", shorten(trim(last_log), 2000));
    }
  }
}

int report_outcome(sql::Transaction& tx, CampaignId campaign, const FormatOptions& format) {
  const store::Progress progress = store::get_progress(tx, campaign);
  const CampaignSettings settings = store::get_settings(tx, campaign);
  const std::vector<store::Recheck> rechecks = store::get_rechecks(tx, campaign);
  if (format.for_people() || !settings.revalidate) print_records(tx, store::get_records(tx, campaign), format);
  if (settings.revalidate) print_rechecks(tx, rechecks, format);
  std::ignore = std::fflush(stdout);
  log_shortfalls(tx, campaign);
  const bool any_broke = log_rechecks(rechecks, settings.revalidate);
  const std::string tally = settings.find_only
                                ? "ranked with no search"
                                : fmt::format("{} {}, {} rejected", counted(progress.passed, "config"),
                                              progress.compile_only ? "compiled" : "passed", progress.rejected);
  log::info("campaign {} ({}) {}: {} of {} done, {}", number_of(campaign), progress.name, name_of(progress.state),
            progress.searches_done, counted(progress.searches, "search", "searches"), tally);
  if (!progress.early_stops.empty()) log::info("searches that stopped early: {}", progress.early_stops);
  return progress.state == store::CampaignState::done && !(settings.revalidate && any_broke) ? exit_done : exit_faults;
}

}  // namespace tunefarm
