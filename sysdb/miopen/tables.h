#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "common/enums.h"
#include "common/time.h"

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

struct Tables {
  FindDb find;
  PerfDb perf;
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

}  // namespace tunefarm::miopen
