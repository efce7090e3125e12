#include "client/db/diff.h"

namespace tunefarm::client {
namespace {

template <class Item>
void list_table(ItemKind kind, const miopen::Table<Item>& table, Listing& listing) {
  for (const auto& [key, record] : table) {
    for (const Item& item : record) listing.emplace_hint(listing.end(), ItemId{kind, key, item.solver}, value_of(item));
  }
}

}  // namespace

void list_items(const miopen::Tables& tables, Listing& listing) {
  list_table(ItemKind::find, tables.find, listing);
  list_table(ItemKind::perf, tables.perf, listing);
}

void list_items(const SystemDb& db, Listing& listing) {
  for (const Record& record : db.records) listing[{ItemKind::record, record.problem, record.solver}] = value_of(record);
}

std::vector<Difference> differences(const Listing& before, const Listing& after) {
  std::vector<Difference> found;
  for (auto a = before.begin(), b = after.begin(); a != before.end() || b != after.end();) {
    if (b == after.end() || (a != before.end() && a->first < b->first)) {
      found.push_back({Change::removed, a->first, a->second, {}});
      ++a;
    } else if (a == before.end() || b->first < a->first) {
      found.push_back({Change::added, b->first, {}, b->second});
      ++b;
    } else {
      if (a->second != b->second) found.push_back({Change::changed, a->first, a->second, b->second});
      ++a;
      ++b;
    }
  }
  return found;
}

}  // namespace tunefarm::client
