#include "cli/revalidation.h"

#include <map>

#include "cli/open_store.h"
#include "common/base/log.h"

namespace tunefarm {
namespace {

enum class Fate { same, faster, slower, broke, unchecked };
constexpr auto enum_names(Fate /*tag*/) { return names("same", "faster", "slower", "broke", "unchecked"); }

Fate fate_of(const store::Recheck& recheck) {
  // Wide, because the two times come from different runs, and perhaps from different devices.
  constexpr double band = 1.1;
  if (recheck.breakage) return Fate::broke;
  if (!recheck.new_time) return Fate::unchecked;
  if (*recheck.new_time > band * recheck.old_time) return Fate::slower;
  return recheck.old_time > band * *recheck.new_time ? Fate::faster : Fate::same;
}

std::optional<std::string> reason_for(const store::Recheck& recheck) {
  if (recheck.trial) return fmt::format("{} in trial {}", recheck.breakage.value(), number_of(*recheck.trial));
  if (recheck.breakage) return recheck.breakage;
  if (!recheck.new_time) return "its search failed or was skipped";
  if (!recheck.same_timing_mode) return "the timing mode changed";
  return std::nullopt;
}

void warn_of_stale_count(std::int64_t stale, bool may_be_more = false) {
  if (stale == 0) return;
  log::warn("{}{}: the solver or the toolchain has changed since; `tunefarm run CAMPAIGN --revalidate` measures again",
            may_be_more ? "at least " : "", counted(stale, "record is stale", "records are stale"));
}

}  // namespace

void warn_of_stale(const std::vector<store::StoredRecord>& records) {
  const std::int64_t broke = std::ranges::count(records, store::Staleness::broke, &store::StoredRecord::stale);
  const std::int64_t fresh = std::ranges::count_if(records, [](const auto& each) { return !each.stale; });
  warn_of_stale_count(std::ssize(records) - fresh - broke);
  if (broke > 0) {
    log::warn("{} in a later campaign; --all gives only the records that are current",
              counted(broke, "record broke", "records broke"));
  }
}

void warn_of_stale(sql::Transaction& tx) {
  constexpr std::int64_t most_counted = 100;
  const std::int64_t stale = store::count_stale_current_records(tx, most_counted);
  warn_of_stale_count(stale, stale == most_counted);
}

void warn_of_withdrawn(sql::Transaction& tx) {
  if (const std::int64_t withdrawn = store::count_withdrawn_records(tx); withdrawn > 0) {
    log::warn("left out: {} that broke and that nothing has replaced", counted(withdrawn, "record"));
  }
}

void print_rechecks(sql::Transaction& tx, const std::vector<store::Recheck>& rechecks, const FormatOptions& format) {
  if (format.for_people() && rechecks.empty()) return;
  if (format.for_people()) fmt::print("\nThe old records (the two times come from different runs)\n");
  TargetNames name_of_target{tx};
  Table table{{"problem", "solver", "config", "verdict", "old_time_ms", "time_ms", "new_config", "reason", "target"}};
  for (const store::Recheck& r : rechecks) {
    table.add_row({r.problem, r.solver, r.config, cell(fate_of(r)), r.old_time.count(), cell(r.new_time),
                   cell(r.new_config), cell(reason_for(r)), name_of_target(r.target)});
  }
  format.print(table);
}

bool log_rechecks(const std::vector<store::Recheck>& rechecks, bool revalidate) {
  std::map<Fate, int> counts;
  for (const store::Recheck& r : rechecks) {
    ++counts[fate_of(r)];
    if (r.breakage && !revalidate) {
      log::warn("the old record {} of {} for {} broke: {}", r.config, r.solver, r.problem, reason_for(r).value());
    }
  }
  std::vector<std::string> tally;
  tally.reserve(counts.size());
  for (const auto& [fate, count] : counts) tally.push_back(fmt::format("{} {}", count, name_of(fate)));
  if (revalidate) log::info("old records: {}", tally.empty() ? "there were none" : join(tally, ", "));
  return counts.contains(Fate::broke);
}

}  // namespace tunefarm
