#pragma once

#include <optional>
#include <string>

#include "miopen/files/kernels.h"
#include "miopen/files/tables.h"
#include "sysdb/contents.h"

// The items of any kind of database in one form, so that the `db` commands can compare them.
namespace tunefarm::client {

enum class ItemKind { find, perf, kernel, record };
constexpr auto enum_names(ItemKind /*tag*/) { return names("find", "perf", "kernel", "record"); }

// Identifies an item within a database.
struct ItemId {
  ItemKind kind = ItemKind::find;
  std::string key;     // For a kernel, its name.
  std::string solver;  // For a kernel, its arguments.
  auto operator<=>(const ItemId&) const = default;
};

// Each kind of item sets only the members that it has.
struct ItemValue {
  std::optional<Millis> time;
  std::optional<std::int64_t> workspace_bytes;
  std::optional<miopen::Algorithm> algorithm;
  std::optional<std::string> config;
  std::optional<std::string> hash;  // Of a kernel's bytes, or of the version of a record's solver.
  bool operator==(const ItemValue&) const = default;

  // For people, in one line.
  [[nodiscard]] std::string describe() const;
};

ItemValue value_of(const miopen::FindItem& item);
ItemValue value_of(const miopen::PerfItem& item);
ItemValue value_of(const miopen::Kernel& kernel);
ItemValue value_of(const Record& record);

}  // namespace tunefarm::client
