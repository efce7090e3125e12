#include "client/results.h"

#include "common/base/log.h"
#include "common/base/text.h"
#include "coordinator/store/catalog.h"
#include "spec/solver/manifest.h"

namespace tunefarm::client {
namespace {

// Of the imports that have one problem and solver, the last is listed.
void add_imported(sql::Transaction& tx, const store::RecordScope& scope, std::vector<store::StoredRecord>& records,
                  std::vector<UntimedRecord>& untimed) {
  std::map<std::tuple<TargetId, std::string, std::string, bool>, miopen::Entry> latest;
  for (const store::Import& import : store::get_imports(tx, scope)) {
    store::for_each_imported_record(
        tx, import.id, scope.release, store::Timed::either, [&](const miopen::Entry& entry) {
          latest[{import.target, entry.problem, entry.solver, entry.found.has_value()}] = entry;
        });
  }
  const auto measured = std::ssize(records);
  while (!latest.empty()) {
    const auto node = latest.extract(latest.begin());
    const auto& [problem, solver, found, config, origin] = node.mapped();
    const TargetId target = std::get<TargetId>(node.key());
    if (!found) {
      untimed.push_back({target, problem, solver, config.value_or("")});
      continue;
    }
    records.push_back({.target = target,
                       .algorithm = std::string{name_of(found->algorithm)},
                       .record = {.problem = problem,
                                  .solver = solver,
                                  .config = config.value_or(""),
                                  .time = found->time,
                                  .workspace_bytes = found->workspace_bytes,
                                  .origin = origin}});
  }
  std::ranges::stable_sort(records.begin() + measured, records.end(), {}, [](const store::StoredRecord& each) {
    return std::tie(each.target, each.record.problem, each.record.time);
  });
}

void warn_of_stale_count(std::int64_t stale, bool may_be_more = false) {
  if (stale == 0) return;
  log::warn("{}{}: the solver or the toolchain has changed since; `tunefarm run CAMPAIGN --revalidate` measures again",
            may_be_more ? "at least " : "", counted(stale, "record is stale", "records are stale"));
}

}  // namespace

RecordList list_records(sql::Transaction& tx, const store::RecordScope& scope, const std::vector<std::string>& tags) {
  RecordList list{store::get_records_in(tx, scope, tags)};
  if (tags.empty()) add_imported(tx, scope, list.records, list.untimed);
  return list;
}

std::vector<NamedValue> ParameterNames::operator()(const Record& record) {
  const auto [entry, is_new] = solvers_.try_emplace(record.solver_bundle);
  if (const auto bundle = is_new ? store::find_bundle(tx_, record.solver_bundle) : std::nullopt)
    entry->second = load_solver(*bundle);
  return entry->second ? named_values(*entry->second, record.config) : std::vector<NamedValue>{};
}

Fate fate_of(const store::Recheck& recheck) {
  // Wide, because the two times come from different runs, and perhaps from different devices.
  constexpr double band = 1.1;
  if (recheck.breakage) return Fate::broke;
  if (!recheck.new_time) return Fate::unchecked;
  if (*recheck.new_time > band * recheck.old_time) return Fate::slower;
  return recheck.old_time > band * *recheck.new_time ? Fate::faster : Fate::same;
}

bool CampaignOutcome::is_success() const {
  const bool any_broke = std::ranges::count(rechecks, Fate::broke, fate_of) > 0;
  return progress.state == store::CampaignState::done && !(settings.revalidate && any_broke);
}

CampaignOutcome read_outcome(sql::Transaction& tx, CampaignId campaign) {
  return {store::get_progress(tx, campaign), store::get_settings(tx, campaign), store::get_records(tx, campaign),
          store::get_rechecks(tx, campaign)};
}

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

}  // namespace tunefarm::client
