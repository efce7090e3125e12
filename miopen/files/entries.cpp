#include "miopen/files/entries.h"

#include <set>

#include "common/base/log.h"
#include "common/base/text.h"
#include "spec/problem/conv_keys.h"
#include "sysdb/versions.h"

namespace tunefarm::miopen {
namespace {

// Maps a solver's algorithm to one of MIOpen's, because MIOpen fails the application's call on a name that it does not
// know.
Algorithm nearest_algorithm(std::string_view word) {
  std::string plain = to_lower(word);
  std::erase_if(plain, [](char c) { return c == '_' || c == '-' || c == ' '; });
  for (const Algorithm algorithm : {Algorithm::implicit_gemm, Algorithm::gemm, Algorithm::winograd, Algorithm::fft}) {
    if (plain.find(to_lower(name_of(algorithm))) != std::string::npos) return algorithm;
  }
  return Algorithm::direct;
}

// Gives the entries of the conv records, whose solvers and target are those of `db`.
void convert_records(const SystemDb& db, const RowSource<Record>& records, const std::function<void(Entry)>& visit) {
  const SolversByBundle solvers = by_bundle(db);
  std::int64_t others = 0;
  bool has_entries = false;
  for_each_row(records, [&](const Record& record) {
    const auto solver = solvers.find(record.solver_bundle);
    if (solver == solvers.end()) {
      throw Error{"the record of {} for {} comes without its solver", record.solver, record.problem};
    }
    if (solver->second->primitive.name != conv_name) {
      ++others;
      return;
    }
    has_entries = true;
    const Algorithm algorithm = nearest_algorithm(solver->second->algorithm);
    visit({record.problem, record.solver, Entry::Found{to_six_digits(record.time), record.workspace_bytes, algorithm},
           record.config.empty() ? std::nullopt : std::optional{record.config}, Origin::measured});
  });
  if (others > 0) {
    log::warn("MIOpen's formats hold only convolutions: left out {} for {}", counted(others, "record"),
              db.target.describe());
  }
  if (has_entries && !db.target.traits().is_library()) {
    log::warn(
        "MIOpen ignores the farm's own solvers, so these records will not make it faster. They are for tools that read "
        "its formats; `--backend miopen` tunes MIOpen's own");
  }
}

}  // namespace

std::string config_key_of(const Entry& entry) { return perf_key_for(entry.problem).value_or(entry.problem); }

Millis to_six_digits(Millis time) { return Millis{parse_number<double>(fmt::format("{:g}", time.count())).value()}; }

void for_each_entry(const Tables& tables, const std::function<void(const Entry&)>& visit) {
  std::set<const PerfItem*> used;
  for (const auto& [key, items] : tables.find) {
    const std::string shared_key = tables.perf.empty() ? "" : perf_key_for(key).value_or("");
    for (const FindItem& item : items) {
      const PerfItem* tuned = find_item(tables.perf, shared_key, item.solver);
      if (tuned != nullptr) used.insert(tuned);
      visit({key, item.solver, Entry::Found{item.time, item.workspace_bytes, item.algorithm},
             tuned != nullptr ? std::optional{tuned->config} : std::nullopt});
    }
  }
  for (const auto& [key, items] : tables.perf) {
    for (const PerfItem& item : items) {
      if (!used.contains(&item)) visit({find_key_for(key).value_or(key), item.solver, std::nullopt, item.config});
    }
  }
}

std::vector<Entry> entries_of(const SystemDb& db) {
  std::vector<Entry> entries;
  convert_records(db, rows_in(db.records), [&](Entry entry) { entries.push_back(std::move(entry)); });
  return entries;
}

void TableBuilder::add(const Entry& entry, std::int64_t weight) {
  if (entry.found) {
    std::vector<FindItem>& record = tables_.find[entry.problem];
    // MIOpen would rank a time of 0 before every measurement.
    zero_times_dropped_ +=
        static_cast<std::int64_t>(std::erase_if(record, [](const FindItem& item) { return item.time <= Millis{0}; }));
    put_item(record, {entry.solver, entry.found->time, entry.found->workspace_bytes, entry.found->algorithm});
  }
  const bool measured = entry.origin == Origin::measured;
  if (!entry.config && !measured) return;
  std::vector<ConfigCandidate>& candidates = candidates_[{config_key_of(entry), entry.solver}];
  std::erase_if(candidates, [&](const ConfigCandidate& each) {
    return each.measured == measured && each.problem == entry.problem;
  });
  const double stake = entry.found ? entry.found->time.count() * static_cast<double>(weight) : 0;
  candidates.push_back({measured, stake, entry.problem, entry.config});
}

Tables TableBuilder::finish() {
  if (zero_times_dropped_ > 0) {
    log::info("dropped {} of 0, which MIOpen would rank before the new ones", counted(zero_times_dropped_, "time"));
  }
  for (auto& [slot, candidates] : candidates_) {
    const auto& [key, solver] = slot;
    std::ranges::sort(candidates, std::greater{});
    const ConfigCandidate& first = candidates.front();
    const auto chosen =
        first.config ? candidates.begin() : std::ranges::find(candidates, false, &ConfigCandidate::measured);
    if (chosen != candidates.end()) put_item(tables_.perf[key], {solver, chosen->config.value()});
    const auto loses = [&](const ConfigCandidate& each) {
      return each.measured == first.measured && each.config != first.config;
    };
    if (std::ranges::none_of(candidates, loses)) continue;
    log::info("problems share the perf key {}: {} gets the config {} of the one with the most time at stake, {}", key,
              solver, first.config.value_or("(the default)"), first.problem);
  }
  return std::move(tables_);
}

Tables tables_of(const StreamedDb& db) {
  TableBuilder builder;
  convert_records(db.outline, db.records, [&](const Entry& entry) { builder.add(entry); });
  return builder.finish();
}

}  // namespace tunefarm::miopen
