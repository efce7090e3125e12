#include "client/db/item.h"

#include "common/base/text.h"

namespace tunefarm::client {

std::string ItemValue::describe() const {
  std::vector<std::string> parts;
  if (time) parts.push_back(fmt::format("{} ms", time->count()));
  if (workspace_bytes > 0) parts.push_back(fmt::format("{} bytes", *workspace_bytes));
  if (algorithm) parts.emplace_back(name_of(*algorithm));
  if (config && !config->empty()) parts.push_back(*config);
  if (hash) parts.push_back("#" + hash->substr(0, 8));
  return join(parts, " ");
}

ItemValue value_of(const miopen::FindItem& item) { return {item.time, item.workspace_bytes, item.algorithm}; }

ItemValue value_of(const miopen::PerfItem& item) { return {.config = item.config}; }

ItemValue value_of(const miopen::Kernel& kernel) { return {.hash = kernel.md5}; }

ItemValue value_of(const Record& record) {
  return {record.time, record.workspace_bytes, std::nullopt, record.config, record.solver_bundle.hex};
}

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
