#pragma once

#include <algorithm>
#include <functional>
#include <span>

#include "sysdb/contents.h"

// Which of a problem's records goes first.
namespace tunefarm {

// Whether their times may be held against each other: they are of one device and one timing mode.
inline bool are_comparable(const Record& one, const Record& other) {
  return one.timing_mode == other.timing_mode && one.device == other.device;
}

// Sorts the records of one problem and target, the best first. Comparable records form a group, which is sorted by
// time. Groups are ordered by their fastest records: unbeaten before beaten, then cold before warm, then older before
// newer, since nothing has shown that the newer is faster.
template <class Element, class RecordOf = std::identity>
void rank_records(std::span<Element> records, RecordOf record_of = {}) {
  const auto of = [&](const Element& element) -> const Record& { return std::invoke(record_of, element); };
  std::ranges::sort(records, {}, [&](const Element& each) { return std::tie(of(each).time, of(each).solver); });
  const auto standing = [&](const Element& each) {
    const Record& record = of(each);
    return std::tuple_cat(std::tuple{record.was_beaten == true},
                          std::tie(record.timing_mode, record.measured_at, record.device));
  };
  for (auto rest = records.begin(); rest != records.end();) {
    const auto is_with = [&](const Element& one) {
      return [&](const Element& other) { return are_comparable(of(one), of(other)); };
    };
    auto leader = rest;
    for (auto each = rest; each != records.end(); ++each) {
      if (std::none_of(rest, each, is_with(*each)) && standing(*each) < standing(*leader)) leader = each;
    }
    std::rotate(rest, leader, leader + 1);
    rest = std::stable_partition(rest + 1, records.end(), is_with(*rest));
  }
}

}  // namespace tunefarm
