#include "miopen/files/export_merger.h"

#include "common/base/log.h"
#include "common/base/text.h"

namespace tunefarm::miopen {
namespace {

// Moves out the items whose fingerprints `is_taken` accepts.
template <class IsTaken>
Tables take_items(Tables& tables, const IsTaken& is_taken) {
  Tables taken;
  const auto take = [&]<class Item>(Table<Item>& from, Table<Item>& to) {
    remove_items(from, [&](const std::string& key, const Item& item) {
      if (!is_taken(fingerprint_of(key, item))) return false;
      to[key].push_back(item);
      return true;
    });
  };
  take(tables.find, taken.find);
  take(tables.perf, taken.perf);
  for (const auto rest : {&Tables::find_unread, &Tables::perf_unread}) {
    std::erase_if(tables.*rest, [&](const Unread& unread) {
      return is_taken(fingerprint_of(unread)) && (taken.*rest).insert(unread).second;
    });
  }
  return taken;
}

bool is_same_record(const Measurement& a, const Measurement& b) {
  return a.entry.found->time == b.entry.found->time && a.entry.config == b.entry.config && a.version == b.version;
}

// An installed or imported time, taken on another machine, may be lower than all that were measured here.
void warn_of_unmeasured_leaders(const FindDb& db, const auto& measured, const DeviceExport& exported) {
  std::map<std::string, std::string> leaders;
  for (const DeviceExport::Record& record : exported.measured) {
    const std::string& problem = record.measurement.entry.problem;
    const std::string& leader = std::ranges::min_element(db.at(problem), {}, &FindItem::time)->solver;
    if (!record.measurement.version.empty() && !measured.contains({problem, leader})) leaders[problem] = leader;
  }
  if (leaders.empty()) return;
  log::warn("for {}, a solver with no measured record is still ranked first by another's time, such as {} for {}",
            counted(std::ssize(leaders), "problem"), leaders.begin()->second, leaders.begin()->first);
}

}  // namespace

ExportMerger::ExportMerger(const DeviceExport& exported, const Ledger::Device& earlier, std::optional<Tables> base,
                           const FindDb& find)
    : export_{exported}, has_new_base_{base.has_value()}, base_items_{earlier.base.begin(), earlier.base.end()} {
  if (base) {
    installed_ = std::move(*base);
    note_base(installed_);
  } else {
    base_ = earlier.base;
  }
  find_earlier_records(earlier, find);
  drop_stale();
}

void ExportMerger::note_base(const Tables& tables) {
  const auto note = [&](Fingerprint fingerprint) {
    base_.push_back(fingerprint);
    base_items_.insert(fingerprint);
  };
  const auto note_table = [&](const auto& table, const UnreadSet& rest) {
    for (const auto& [key, record] : table) {
      for (const auto& item : record) note(fingerprint_of(key, item));
    }
    for (const Unread& unread : rest) note(fingerprint_of(unread));
  };
  note_table(tables.find, tables.find_unread);
  note_table(tables.perf, tables.perf_unread);
}

// An item still counts as an earlier export's if the find-db has that export's time for it. The store's past records
// are consulted too, in case the ledger is missing.
void ExportMerger::find_earlier_records(const Ledger::Device& earlier, const FindDb& find) {
  const auto consider = [&](Measurement measurement) {
    Entry& entry = measurement.entry;
    const FindItem* const item = find_item(find, entry.problem, entry.solver);
    if (item == nullptr || item->time != entry.found->time) return;
    entry.found = {item->time, item->workspace_bytes, item->algorithm};
    measured_[{entry.problem, entry.solver}] = measurement;
  };
  for (const PastRecord& past : export_.past) consider(past.measurement);
  std::ranges::for_each(earlier.measured, consider);
  for (const auto& [slot, measurement] : measured_) {
    const Entry& entry = measurement.entry;
    exported_items_.insert(fingerprint_of(entry.problem, *find_item(find, entry.problem, entry.solver)));
    if (entry.config)
      exported_items_.insert(fingerprint_of(config_key_of(entry), PerfItem{entry.solver, *entry.config}));
    exported_items_.insert(measurement.kernels.begin(), measurement.kernels.end());
  }
}

void ExportMerger::drop_stale() {
  std::map<Slot, bool> withdrawn;
  for (const PastRecord& past : export_.past) {
    const auto held = measured_.find({past.measurement.entry.problem, past.measurement.entry.solver});
    if (held != measured_.end() && is_same_record(held->second, past.measurement))
      withdrawn[held->first] = past.withdrawn;
  }
  std::int64_t replaced = 0;
  // Perf configs and kernels belong to one version of MIOpen.
  std::set<std::string> versions;
  for (const auto& [measurement, kernel_db] : export_.measured) {
    const auto earlier = measured_.extract({measurement.entry.problem, measurement.entry.solver});
    if (earlier && !is_same_record(earlier.mapped(), measurement)) ++replaced;
    if (!measurement.version.empty()) versions.insert(measurement.version);
  }
  if (replaced > 0) log::info("in {}, the export replaces {}", export_.name, counted(replaced, "earlier record"));
  const auto broken = std::erase_if(measured_, [&](const auto& each) { return withdrawn[each.first]; });
  const auto outdated = std::erase_if(measured_, [&](const auto& each) {
    return !versions.empty() && !each.second.version.empty() && !versions.contains(each.second.version);
  });
  for (const auto& [count, cause] :
       {std::pair{broken, "broke or were voided since"}, {outdated, "are for another MIOpen"}}) {
    if (count > 0) log::warn("removed from {} the earlier records that {}: {}", export_.name, cause, count);
  }
}

void ExportMerger::add_existing(Tables file, bool from_base) {
  if (from_base && has_new_base_) return;
  if (from_base) note_base(file);
  Tables installed = take_items(file, [&](Fingerprint each) { return base_items_.contains(each); });
  if (!has_new_base_) lay_over(installed_, std::move(installed));
  // Earlier exports' items are dropped here, and `assemble` adds back those that are not stale.
  take_items(file, [&](Fingerprint each) { return exported_items_.contains(each); });
  if (const auto changes = changes_between(user_items_.perf, file.perf); !changes.empty()) {
    throw InputError{"{0}.db and {0}.db.txt differ in {1}, such as that of {2}, and an export writes both alike",
                     export_.name, counted(std::ssize(changes), "config"), changes.front()};
  }
  lay_over(user_items_, std::move(file));
}

Tables ExportMerger::assemble() {
  // An earlier export may have dropped these, since MIOpen would rank them first.
  remove_items(installed_.find, [&](const auto& key, const FindItem& item) {
    return item.time <= Millis{0} && user_items_.find.contains(key);
  });
  lay_over(installed_, user_items_);
  TableBuilder builder{std::move(installed_)};
  if (export_.imported) {
    export_.imported([&](const Entry& entry) {
      builder.add(entry);
      has_new_entries_ = true;
      if (!entry.found || measured_.empty()) return;
      // As in a release, a time that came with no config does not displace a measured config.
      const auto earlier = measured_.find({entry.problem, entry.solver});
      if (earlier != measured_.end() && (entry.config || !earlier->second.entry.config)) measured_.erase(earlier);
    });
  }
  for (const auto& [slot, measurement] : measured_) {
    Entry entry = measurement.entry;
    // The user has put another config there since.
    if (find_item(user_items_.perf, config_key_of(entry), entry.solver) != nullptr) entry.config.reset();
    builder.add(entry, measurement.weight);
    kept_kernels_.insert(measurement.kernels.begin(), measurement.kernels.end());
  }
  for (const auto& [measurement, kernel_db] : export_.measured) {
    builder.add(measurement.entry, measurement.weight);
    has_new_entries_ = true;
    measured_[{measurement.entry.problem, measurement.entry.solver}] = measurement;
  }
  Tables tables = builder.finish();
  std::vector<std::string> changes = changes_between(user_items_.find, tables.find);
  std::ranges::move(changes_between(user_items_.perf, tables.perf), std::back_inserter(changes));
  if (!changes.empty()) {
    log::warn("the export replaces {} that the folder had for the same problem and solver, such as that of {}",
              counted(std::ssize(changes), "item"), changes.front());
  }
  warn_of_unmeasured_leaders(tables.find, measured_, export_);
  return tables;
}

bool ExportMerger::keeps(const Kernel& kernel) const {
  const Fingerprint fingerprint = fingerprint_of(kernel);
  if (kept_kernels_.contains(fingerprint)) return true;
  return base_items_.contains(fingerprint) ? !has_new_base_ : !exported_items_.contains(fingerprint);
}

void ExportMerger::note_measured(const Measurement& owner, const Kernel& kernel) {
  measured_.at({owner.entry.problem, owner.entry.solver}).kernels.push_back(fingerprint_of(kernel));
}

Ledger::Device ExportMerger::ledger() const {
  Ledger::Device device{.base = base_};
  std::ranges::sort(device.base);
  device.base.erase(std::ranges::unique(device.base).begin(), device.base.end());
  for (const auto& [slot, measurement] : measured_) device.measured.push_back(measurement);
  return device;
}

}  // namespace tunefarm::miopen
