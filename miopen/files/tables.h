#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/base/enums.h"
#include "common/base/time.h"

// What MIOpen's find-db and perf-db hold, whatever their files' formats.
namespace tunefarm::miopen {

// An algorithm without its direction, which is the key's. So no item can have one that MIOpen fails on.
enum class Algorithm : std::uint8_t { gemm, direct, fft, winograd, implicit_gemm };
constexpr auto enum_names(Algorithm /*tag*/) { return names("GEMM", "Direct", "FFT", "Winograd", "ImplicitGEMM"); }

struct FindItem {
  std::string solver;
  Millis time{};  // Finite. Shipped files have times of 0, which are no measurements.
  std::int64_t workspace_bytes = 0;
  Algorithm algorithm = Algorithm::direct;
  bool operator==(const FindItem&) const = default;
};

struct PerfItem {
  std::string solver;
  std::string config;  // Opaque.
  bool operator==(const PerfItem&) const = default;
};

// By key. A record has at least one item and at most one for each solver, in the order of the solvers' names.
template <class Item>
using Table = std::map<std::string, std::vector<Item>, std::less<>>;
using FindDb = Table<FindItem>;  // By find key.
using PerfDb = Table<PerfItem>;  // By perf key.

// A line or an item that could not be read into a table, exactly as it stood in its file.
struct Unread {
  enum class Form : std::uint8_t { line, item };

  Form form = Form::line;
  std::string key;  // An item's. It is empty for an SQLite row that has lost its key.
  std::string text;
  auto operator<=>(const Unread&) const = default;
};

// These are written back after the table's items, so that they never hide one from MIOpen.
using UnreadSet = std::set<Unread>;

struct Tables {
  FindDb find;
  PerfDb perf;
  UnreadSet find_unread;
  UnreadSet perf_unread;
};

// Adds `item` to a record, in place of any item of the same solver.
template <class Item>
void put_item(std::vector<Item>& record, Item item) {
  const auto place = std::ranges::lower_bound(record, item.solver, {}, &Item::solver);
  if (place != record.end() && place->solver == item.solver) {
    *place = std::move(item);
  } else {
    record.insert(place, std::move(item));
  }
}

// Null if there is none.
template <class Item>
const Item* find_item(const Table<Item>& table, std::string_view key, std::string_view solver) {
  const auto record = table.find(key);
  if (record == table.end()) return nullptr;
  const auto item = std::ranges::find(record->second, solver, &Item::solver);
  return item == record->second.end() ? nullptr : &*item;
}

// Removes each item for which `is_unwanted(key, item)` holds, and any record left empty. Returns how many items went.
template <class Item, class IsUnwanted>
std::int64_t remove_items(Table<Item>& table, const IsUnwanted& is_unwanted) {
  std::size_t removed = 0;
  for (auto record = table.begin(); record != table.end();) {
    removed += std::erase_if(record->second, [&](const Item& item) { return is_unwanted(record->first, item); });
    record = record->second.empty() ? table.erase(record) : std::next(record);
  }
  return static_cast<std::int64_t>(removed);
}

// Lists, as "SOLVER for KEY", the items that both tables have with different values.
template <class Item>
std::vector<std::string> changes_between(const Table<Item>& before, const Table<Item>& after) {
  std::vector<std::string> changes;
  for (const auto& [key, record] : before) {
    for (const Item& item : record) {
      const Item* const now = find_item(after, key, item.solver);
      if (now != nullptr && *now != item) changes.push_back(fmt::format("{} for {}", item.solver, key));
    }
  }
  return changes;
}

// Adds the items of `over`, in place of any of the same key and solver.
template <class Item>
void lay_over(Table<Item>& under, Table<Item> over) {
  if (under.empty()) return under.swap(over);
  under.merge(over);
  for (auto& [key, record] : over) {
    for (Item& item : record) put_item(under[key], std::move(item));
  }
}

inline void lay_over(Tables& under, Tables over) {
  lay_over(under.find, std::move(over.find));
  lay_over(under.perf, std::move(over.perf));
  under.find_unread.merge(over.find_unread);
  under.perf_unread.merge(over.perf_unread);
}

}  // namespace tunefarm::miopen
