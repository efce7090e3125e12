#include "cli/outcome.h"

#include "cli/commands.h"
#include "cli/open_store.h"
#include "common/log.h"
#include "coordinator/store/progress.h"

namespace tunefarm {
namespace {

Cell speed_up(const Record& record) { return record.default_time ? Cell{*record.default_time / record.time} : Cell{}; }

void print_for_people(const std::vector<store::StoredRecord>& records, TargetNames& name_of_target) {
  for (auto first = records.begin(); first != records.end();) {
    Table table{{"problem", "solver", "config", "default ms", "best ms", "speed-up"}};
    fmt::print("{}{}\n", first == records.begin() ? "" : "\n", name_of_target(first->target));
    for (const TargetId target = first->target; first != records.end() && first->target == target; ++first) {
      const Record& r = first->record;
      table.add_row({r.problem, r.solver, r.config, cell(r.default_time), r.time.count(), speed_up(r)});
    }
    table.print_text();
  }
}

}  // namespace

void print_records(sql::Transaction& tx, const std::vector<store::StoredRecord>& records, const FormatOptions& format) {
  TargetNames name_of_target{tx};
  if (format.for_people()) return print_for_people(records, name_of_target);
  Table table{{"problem", "solver", "config", "time_ms", "default_config", "default_time_ms", "speed_up",
               "workspace_bytes", "verification", "timing_mode", "weight", "target"}};
  for (const auto& [target, weight, r] : records) {
    table.add_row({r.problem, r.solver, r.config, r.time.count(), cell(r.default_config), cell(r.default_time),
                   speed_up(r), r.workspace_bytes, cell(r.verification), cell(r.timing_mode), weight,
                   name_of_target(target)});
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
  print_records(tx, store::get_records(tx, campaign), format);
  std::ignore = std::fflush(stdout);
  log_shortfalls(tx, campaign);
  log::info("campaign {} ({}) {}: {} of {} done, {} {}, {} rejected", number_of(campaign), progress.name,
            name_of(progress.state), progress.searches_done, counted(progress.searches, "search", "searches"),
            counted(progress.passed, "config"), progress.compile_only ? "compiled" : "passed", progress.rejected);
  return progress.state == store::CampaignState::done ? exit_done : exit_faults;
}

}  // namespace tunefarm
