#include "cli/outcome.h"

#include "cli/commands.h"
#include "cli/open_store.h"
#include "cli/record_table.h"
#include "cli/revalidation.h"
#include "common/base/log.h"
#include "coordinator/store/progress.h"

namespace tunefarm {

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
  for (const store::SetAsideJob& each : store::set_aside_jobs(tx, campaign)) {
    log::warn("set aside until `tunefarm retry`: {} for {}, which failed {} times, last because {}", each.work,
              each.problem, each.failures, shorten(trim(each.reason), 2000));
  }
  const bool any_broke = log_rechecks(rechecks, settings.revalidate);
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
  if (!progress.early_stops.empty()) log::info("searches that stopped early: {}", progress.early_stops);
  return progress.state == store::CampaignState::done && !(settings.revalidate && any_broke) ? exit_done : exit_faults;
}

}  // namespace tunefarm
