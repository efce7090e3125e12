#pragma once

#include <array>

#include "client/db/item.h"
#include "client/db/spool.h"

namespace tunefarm::client {

struct ListedItem {
  ItemId id;
  ItemValue value;
};

// The items of a database, spooled, so that several databases can be compared while at most one is in memory.
class Listing {
 public:
  // The items of each kind must come in the order of their ids.
  void add(const ListedItem& item);
  void add(const miopen::FindDb& db);
  void add(const miopen::PerfDb& db);

  // In the order of their ids. It may outlive this.
  [[nodiscard]] RowSource<ListedItem> items(ItemKind kind) const;

 private:
  std::array<Spool<ListedItem>, enum_names(ItemKind{}).size()> by_kind_;
};

inline const ItemId& listed_order(const ListedItem& item) { return item.id; }

enum class Change { added, removed, changed };
constexpr auto enum_names(Change /*tag*/) { return names("added", "removed", "changed"); }

struct Difference {
  Change change;
  const ItemId& id;
  const ItemValue& before;  // Empty where there is no such item.
  const ItemValue& after;
};

// In the order of their ids.
void for_each_difference(const Listing& before, const Listing& after,
                         const std::function<void(const Difference&)>& visit);

}  // namespace tunefarm::client
