#include "cli/outcome.h"

#include "cli/commands.h"
#include "cli/record_table.h"
#include "client/results.h"
#include "common/base/log.h"
#include "coordinator/store/catalog.h"
#include "coordinator/store/progress.h"

namespace tunefarm {
namespace {

std::optional<std::string> reason_for(const store::Recheck& recheck) {
  if (recheck.trial) return fmt::format("{} in trial {}", recheck.breakage.value(), number_of(*recheck.trial));
  if (recheck.breakage) return recheck.breakage;
  if (!recheck.new_time) return "its search failed or was skipped";
  if (!recheck.same_timing_mode) return "the timing mode changed";
  return std::nullopt;
}

void print_rechecks(sql::Transaction& tx, const std::vector<store::Recheck>& rechecks, const FormatOptions& format) {
  if (format.for_people() && rechecks.empty()) return;
  if (format.for_people()) fmt::print("\nThe old records (the two times come from different runs)\n");
  store::TargetNames name_of_target{tx};
  Table table{{"problem", "solver", "config", "verdict", "old_time_ms", "time_ms", "new_config", "reason", "target"}};
  for (const store::Recheck& r : rechecks) {
    table.add_row({r.problem, r.solver, r.config, cell(client::fate_of(r)), r.old_time.count(), cell(r.new_time),
                   cell(r.new_config), cell(reason_for(r)), name_of_target(r.target)});
  }
  format.print(table);
}

// A tally for a revalidation, and otherwise each record that broke.
void log_rechecks(const std::vector<store::Recheck>& rechecks, bool revalidate) {
  std::map<client::Fate, int> counts;
  for (const store::Recheck& r : rechecks) {
    ++counts[client::fate_of(r)];
    if (r.breakage && !revalidate) {
      log::warn("the old record {} of {} for {} broke: {}", r.config, r.solver, r.problem, reason_for(r).value());
    }
  }
  std::vector<std::string> tally;
  tally.reserve(counts.size());
  for (const auto& [fate, count] : counts) tally.push_back(fmt::format("{} {}", count, name_of(fate)));
  if (revalidate) log::info("old records: {}", tally.empty() ? "there were none" : join(tally, ", "));
}

}  // namespace

void log_shortfalls(sql::Transaction& tx, CampaignId campaign) {
  store::TargetNames name_of_target{tx};
  std::string last_log;
  for (const store::CampaignFailure& each : store::campaign_failures(tx, campaign)) {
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

int report_outcome(sql::Connection& connection, CampaignId campaign, const FormatOptions& format) {
  sql::Transaction tx{connection};
  const client::CampaignOutcome outcome = client::read_outcome(tx, campaign);
  const auto& [progress, settings, records, rechecks] = outcome;
  if (format.for_people() || !settings.revalidate) print_records(tx, records, format);
  if (settings.revalidate) print_rechecks(tx, rechecks, format);
  std::ignore = std::fflush(stdout);
  log_shortfalls(tx, campaign);
  for (const store::SetAsideJob& each : store::set_aside_jobs(tx, campaign)) {
    log::warn("set aside until `tunefarm retry`: {} for {}, which failed {} times, last because {}", each.work,
              each.problem, each.failures, shorten(trim(each.reason), 2000));
  }
  if (progress.failure && progress.searches == 0 && !progress.waiting_for.empty()) log::warn("{}", *progress.failure);
  log_rechecks(rechecks, settings.revalidate);
  const std::string tally = settings.find_only
                                ? "ranked with no search"
                                : fmt::format("{} {}, {} rejected", counted(progress.passed, "config"),
                                              progress.compile_only ? "compiled" : "passed", progress.rejected);
  log::info("campaign {} ({}) {}: {} of {} done, {}", number_of(campaign), progress.name, name_of(progress.state),
            progress.searches_done, counted(progress.searches, "search", "searches"), tally);
  if (const std::int64_t finalists = store::count_rejected_finalists(tx, campaign); finalists > 0) {
    log::warn("the finals rejected {} that had passed before; `tunefarm trials` says why",
              counted(finalists, "config"));
  }
  const std::int64_t tried = progress.passed + progress.rejected;
  const bool is_overrun = settings.budget && progress.spent > 1.1 * *settings.budget;
  if (is_overrun && tried > progress.searches) {
    log::warn("the finals cost more than was kept back for them, so {} were spent of the budget of {}",
              format_duration(progress.spent), format_duration(*settings.budget));
  } else if (is_overrun || (settings.budget && tried == 0 && !progress.early_stops.empty())) {
    log::warn("the budget of {} is too small to try and confirm configs; {} gave each problem a record",
              format_duration(*settings.budget), format_duration(progress.spent));
  }
  if (!progress.early_stops.empty()) log::info("searches that stopped early: {}", progress.early_stops);
  return outcome.is_success() ? exit_done : exit_faults;
}

}  // namespace tunefarm
