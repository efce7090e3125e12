#include <algorithm>

#include "client/db/merge.h"
#include "spec/problem/conv_keys.h"

namespace tunefarm::client {

template <>
struct SpooledMembers<TableMerger::ProblemTime> {
  static auto of(auto& row) {
    return std::tie(row.perf_item.kind, row.perf_item.key, row.perf_item.solver, row.problem, row.time);
  }
};

namespace {

using ProblemTime = TableMerger::ProblemTime;

// In the order of the perf items that they rank.
RowSource<ProblemTime> spool_times(const miopen::FindDb& find) {
  using FindRecord = miopen::FindDb::value_type;
  std::vector<std::pair<std::string, const FindRecord*>> records;
  records.reserve(find.size());
  for (const FindRecord& record : find) {
    if (auto key = perf_key_for(record.first)) records.emplace_back(std::move(*key), &record);
  }
  std::ranges::sort(records);
  Spool<ProblemTime> spool;
  ProblemTime row{{ItemKind::perf}};
  std::vector<std::pair<const miopen::FindItem*, const std::string*>> items;
  for (auto each = records.begin(); each != records.end(); items.clear()) {
    for (row.perf_item.key = each->first; each != records.end() && each->first == row.perf_item.key; ++each) {
      for (const miopen::FindItem& item : each->second->second) items.emplace_back(&item, &each->second->first);
    }
    std::ranges::sort(items, {}, [](const auto& item) -> const std::string& { return item.first->solver; });
    for (const auto& [item, problem] : items) {
      std::tie(row.perf_item.solver, row.problem, row.time) = std::tie(item->solver, *problem, item->time);
      spool.add(row);
    }
  }
  return spool.rows();
}

// Gives perf items their times. It must be asked in the order of their ids.
class TimeFinder {
 public:
  explicit TimeFinder(const std::vector<RowSource<ProblemTime>>& inputs) {
    for (const RowSource<ProblemTime>& input : inputs) heads_.push_back(cursors_.emplace_back(input())());
  }

  // Adds to each offer its input's time for the deciding problem. See TableMerger::add for how that is chosen.
  void add_times(const ItemId& id, std::vector<InputValue>& offers) {
    std::map<std::string, std::vector<InputValue>> by_problem;
    for (std::size_t i = 0; i < offers.size(); ++i) {
      const Cursor<ProblemTime>& next = cursors_[offers[i].input];
      for (const ProblemTime*& row = heads_[offers[i].input]; row != nullptr && row->perf_item <= id; row = next()) {
        if (row->perf_item == id) by_problem.try_emplace(row->problem, offers).first->second[i].value.time = row->time;
      }
    }
    std::pair<std::ptrdiff_t, Millis> best_evidence{};
    for (auto& [problem, timed] : by_problem) {
      Millis least = Millis::max();
      for (const InputValue& offer : timed) {
        if (is_measured(offer)) least = std::min(least, *offer.value.time);
      }
      const std::pair evidence{std::ranges::count_if(timed, is_measured), least};
      if (evidence.first == 0 || evidence <= best_evidence) continue;
      offers = std::move(timed);
      best_evidence = evidence;
    }
  }

 private:
  std::vector<Cursor<ProblemTime>> cursors_;
  std::vector<const ProblemTime*> heads_;
};

// Items must come in order.
template <class Item>
void append_item(miopen::Table<Item>& table, const std::string& key, Item item) {
  if (table.empty() || table.rbegin()->first != key) {
    if (!table.empty()) table.rbegin()->second.shrink_to_fit();
    table.try_emplace(table.end(), key);
  }
  table.rbegin()->second.push_back(std::move(item));
}

}  // namespace

void TableMerger::add(miopen::Tables input) {
  Listing listing;
  kind_ == ItemKind::find ? listing.add(input.find) : listing.add(input.perf);
  items_.push_back(listing.items(kind_));
  times_.push_back(Spool<ProblemTime>{}.rows());
  if (kind_ == ItemKind::perf) add_times(input.find);
  merged_.find_unread.merge(input.find_unread);
  merged_.perf_unread.merge(input.perf_unread);
}

void TableMerger::add_times(const miopen::FindDb& find) { times_.back() = spool_times(find); }

miopen::Tables TableMerger::finish(MergeRule rule, const ReportConflict& report) {
  TimeFinder times{times_};
  Lockstep inputs{items_, listed_order};
  std::vector<InputValue> offers;
  while (const ListedItem* item = inputs.next()) {
    const auto rivals = inputs.rows();
    if (std::ranges::any_of(rivals, [&](const ListedItem* rival) { return rival && rival->value != item->value; })) {
      offers.clear();
      for (std::size_t i = 0; i < rivals.size(); ++i) {
        if (rivals[i] != nullptr) offers.push_back({i, rivals[i]->value});
      }
      times.add_times(item->id, offers);
      item = rivals[offers[pick_winner(item->id, offers, rule, report)].input];
    }
    const auto& [id, value] = *item;
    if (kind_ == ItemKind::find) {
      append_item(merged_.find, id.key,
                  {id.solver, value.time.value(), value.workspace_bytes.value(), value.algorithm.value()});
    } else {
      append_item(merged_.perf, id.key, {id.solver, value.config.value()});
    }
  }
  return std::move(merged_);
}

}  // namespace tunefarm::client
