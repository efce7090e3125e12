#include "client/db/merge.h"

#include <set>

#include "common/base/log.h"
#include "common/base/text.h"
#include "miopen/files/files.h"
#include "spec/problem/conv_keys.h"
#include "sysdb/ranking.h"
#include "sysdb/versions.h"

namespace tunefarm::client {
namespace {

bool is_measured(const InputValue& offer) { return offer.value.time && miopen::is_possible_time(*offer.value.time); }

// Lower is better.
std::pair<int, Millis> merge_rank(const InputValue& offer, MergeRule rule) {
  if (offer.value.time && !is_measured(offer)) return {2, {}};
  if (rule == MergeRule::fastest && offer.value.time) return {0, *offer.value.time};
  return {1, {}};
}

// The position of the winner among offers that come oldest first.
std::size_t pick_winner(const ItemId& id, std::span<const InputValue> offers, MergeRule rule,
                        std::vector<Conflict>& conflicts) {
  std::size_t best = 0;
  for (std::size_t i = 1; i < offers.size(); ++i) {
    if (merge_rank(offers[i], rule) <= merge_rank(offers[best], rule)) best = i;
  }
  const ItemValue& kept = offers[best].value;
  for (const InputValue& offer : offers) {
    const bool same = id.kind == ItemKind::perf ? offer.value.config == kept.config : offer.value == kept;
    if (!same) conflicts.push_back({id, offers[best], offer});
  }
  return best;
}

// `decide` gets the offers for an item that several inputs have, and gives the winner's position.
template <class Item, class Decide>
miopen::Table<Item> merge_table(std::span<const miopen::Tables> inputs, miopen::Table<Item> miopen::Tables::* table,
                                const Decide& decide) {
  miopen::Table<Item> merged;
  for (const miopen::Tables& input : inputs) {
    for (const auto& [key, record] : input.*table) {
      std::vector<Item>& all = merged[key];
      for (const Item& item : record) miopen::put_item(all, item);
    }
  }
  std::vector<InputValue> offers;
  for (auto& [key, record] : merged) {
    for (Item& item : record) {
      offers.clear();
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (const Item* rival = miopen::find_item(inputs[i].*table, key, item.solver))
          offers.push_back({i, value_of(*rival)});
      }
      if (offers.size() < 2) continue;
      const std::size_t winner = offers[decide(key, item.solver, offers)].input;
      item = *miopen::find_item(inputs[winner].*table, key, item.solver);
    }
  }
  return merged;
}

// Adds to each offer its input's time for the deciding problem. See merge_perf for how that is chosen.
std::vector<InputValue> with_times(std::span<const miopen::Tables> inputs, const std::set<std::string_view>& problems,
                                   const std::string& solver, const std::vector<InputValue>& offers) {
  std::vector<InputValue> best = offers;
  std::pair<std::ptrdiff_t, Millis> best_evidence{};
  for (const std::string_view problem : problems) {
    std::vector<InputValue> timed = offers;
    Millis least = Millis::max();
    for (InputValue& offer : timed) {
      if (const auto* found = miopen::find_item(inputs[offer.input].find, problem, solver))
        offer.value.time = found->time;
      if (is_measured(offer)) least = std::min(least, *offer.value.time);
    }
    const std::pair evidence{std::ranges::count_if(timed, is_measured), least};
    if (evidence.first == 0 || evidence <= best_evidence) continue;
    best = std::move(timed);
    best_evidence = evidence;
  }
  return best;
}

template <class T, class Key>
void add_missing(std::vector<T>& all, std::vector<T>& more, const Key& key_of) {
  std::set<std::invoke_result_t<Key, const T&>> present;
  for (const T& each : all) present.insert(key_of(each));
  for (T& each : more) {
    if (present.insert(key_of(each)).second) all.push_back(std::move(each));
  }
}

// Unites everything but the records. Where inputs overlap, the newest wins.
SystemDb pool_contents(std::vector<SystemDb> inputs) {
  SystemDb pooled = std::move(inputs.back());
  for (inputs.pop_back(); !inputs.empty(); inputs.pop_back()) {
    SystemDb& input = inputs.back();
    add_missing(pooled.models, input.models, [](const SolverModel& model) { return model.solver; });
    add_missing(pooled.solvers, input.solvers, [](const auto& solver) { return solver->bundle.hash(); });
    add_missing(pooled.builds, input.builds, [](const Build& build) { return build.key; });
    pooled.objects.merge(input.objects);
    pooled.probed.merge(input.probed);
  }
  return pooled;
}

}  // namespace

miopen::FindDb merge_find(std::span<const miopen::Tables> inputs, MergeRule rule, std::vector<Conflict>& conflicts) {
  return merge_table(inputs, &miopen::Tables::find, [&](const auto& key, const auto& solver, const auto& offers) {
    return pick_winner({ItemKind::find, key, solver}, offers, rule, conflicts);
  });
}

miopen::PerfDb merge_perf(std::span<const miopen::Tables> inputs, MergeRule rule, std::vector<Conflict>& conflicts) {
  std::map<std::string, std::set<std::string_view>> problems;  // By perf key.
  for (const miopen::Tables& input : inputs) {
    for (const auto& [key, record] : input.find) problems[perf_key_for(key).value_or("")].insert(key);
  }
  return merge_table(inputs, &miopen::Tables::perf, [&](const auto& key, const auto& solver, const auto& offers) {
    return pick_winner({ItemKind::perf, key, solver}, with_times(inputs, problems[key], solver, offers), rule,
                       conflicts);
  });
}

SystemDb merge_native(std::vector<SystemDb> inputs, MergeRule rule, std::vector<Conflict>& conflicts) {
  using Rivals = std::map<ItemId, std::vector<std::pair<std::size_t, Record>>>;
  const CurrentSolvers current = newest_solvers(newest_first(inputs));
  std::set<RejectedConfig> rejected;
  for (const SystemDb& input : inputs) rejected.insert(input.rejected.begin(), input.rejected.end());
  Rivals up_to_date;
  Rivals outdated;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto enter = [&](Rivals& rivals, std::vector<Record> records) {
      for (Record& record : records) {
        const ItemId id{ItemKind::record, record.problem, record.solver};
        rivals[id].emplace_back(i, std::move(record));
      }
    };
    inputs[i].rejected = rejected;
    enter(outdated, remove_outdated(inputs[i], current));
    enter(up_to_date, std::exchange(inputs[i].records, {}));
  }
  SystemDb merged = pool_contents(std::move(inputs));
  std::set<Hash> opaque;
  for (const auto& solver : merged.solvers) {
    if (solver->is_opaque()) opaque.insert(solver->bundle.hash());
  }
  std::vector<bool> loses;
  for (auto& [id, records] : up_to_date) {
    std::ranges::sort(records, {}, [](const auto& each) { return std::tie(each.second.measured_at, each.first); });
    std::vector<InputValue> offers;
    // Two runs of an opaque solver may have differed in what no hash covers.
    bool is_comparable = !opaque.contains(records[0].second.solver_bundle);
    for (const auto& [input, record] : records) {
      offers.push_back({input, value_of(record)});
      is_comparable = is_comparable && are_comparable(record, records[0].second);
    }
    const std::size_t winner = pick_winner(id, offers, is_comparable ? rule : MergeRule::newest, conflicts);
    if (const auto replaced = outdated.extract(id)) {
      for (const auto& [input, record] : replaced.mapped())
        conflicts.push_back({id, offers[winner], {input, value_of(record)}});
    }
    for (std::size_t i = 0; i < records.size(); ++i) {
      merged.records.push_back(std::move(records[i].second));
      loses.push_back(i != winner);
    }
  }
  remove_records(merged, [&, next = loses.begin()](const Record&, const Solver&) mutable -> bool { return *next++; });
  if (!outdated.empty()) {
    log::warn("left out: {} of an older version of a solver, or since found wrong, such as that of {} for {}",
              counted(std::ssize(outdated), "record"), outdated.begin()->first.solver, outdated.begin()->first.key);
  }
  return merged;
}

}  // namespace tunefarm::client
