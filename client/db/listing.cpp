#include "client/db/listing.h"

namespace tunefarm::client {

template <>
struct SpooledMembers<ListedItem> {
  static auto of(auto& item) {
    auto& [kind, key, solver] = item.id;
    auto& [time, workspace_bytes, algorithm, config, hash] = item.value;
    return std::tie(kind, key, solver, time, workspace_bytes, algorithm, config, hash);
  }
};

namespace {

template <class Item>
void list_table(ItemKind kind, const miopen::Table<Item>& table, Listing& listing) {
  ListedItem listed{{kind}};
  for (const auto& [key, record] : table) {
    listed.id.key = key;
    for (const Item& item : record) {
      listed.id.solver = item.solver;
      listed.value = value_of(item);
      listing.add(listed);
    }
  }
}

}  // namespace

void Listing::add(const ListedItem& item) { by_kind_.at(static_cast<std::size_t>(item.id.kind)).add(item); }

void Listing::add(const miopen::FindDb& db) { list_table(ItemKind::find, db, *this); }

void Listing::add(const miopen::PerfDb& db) { list_table(ItemKind::perf, db, *this); }

RowSource<ListedItem> Listing::items(ItemKind kind) const { return by_kind_.at(static_cast<std::size_t>(kind)).rows(); }

void for_each_difference(const Listing& before, const Listing& after,
                         const std::function<void(const Difference&)>& visit) {
  const ItemValue absent;
  for (const ItemKind kind : {ItemKind::find, ItemKind::perf, ItemKind::kernel, ItemKind::record}) {
    const std::vector sources{before.items(kind), after.items(kind)};
    Lockstep both{sources, listed_order};
    while (const ListedItem* item = both.next()) {
      const ListedItem* const old_item = both.rows()[0];
      if (old_item == nullptr) {
        visit({Change::added, item->id, absent, item->value});
      } else if (both.rows()[1] == nullptr) {
        visit({Change::removed, item->id, item->value, absent});
      } else if (old_item->value != item->value) {
        visit({Change::changed, item->id, old_item->value, item->value});
      }
    }
  }
}

}  // namespace tunefarm::client
