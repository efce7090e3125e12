#pragma once

#include <map>
#include <vector>

#include "client/db/item.h"

namespace tunefarm::client {

using Listing = std::map<ItemId, ItemValue>;

void list_items(const miopen::Tables& tables, Listing& listing);
void list_items(const SystemDb& db, Listing& listing);

enum class Change { added, removed, changed };
constexpr auto enum_names(Change /*tag*/) { return names("added", "removed", "changed"); }

struct Difference {
  Change change = Change::changed;
  ItemId id;
  ItemValue before;  // Empty where there is no such item.
  ItemValue after;
};

// In the order of their ids.
std::vector<Difference> differences(const Listing& before, const Listing& after);

}  // namespace tunefarm::client
