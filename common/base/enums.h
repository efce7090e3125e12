#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/error.h"

namespace tunefarm {

// An enum gets its spelling in messages, files and SQL from an overload of `enum_names` beside it, which lists the
// enumerators in order.
template <class E>
concept NamedEnum = std::is_enum_v<E> && requires(E value) { enum_names(value); };

template <class... Names>
constexpr std::array<std::string_view, sizeof...(Names)> names(Names... list) {
  return {list...};
}

template <NamedEnum E>
constexpr std::string_view name_of(E value) {
  return enum_names(value).at(static_cast<std::size_t>(value));
}

template <NamedEnum E>
constexpr std::optional<E> find_enum(std::string_view name) {
  constexpr auto all = enum_names(E{});
  const auto found = std::ranges::find(all, name);
  if (found == all.end()) return std::nullopt;
  return static_cast<E>(found - all.begin());
}

template <NamedEnum E>
E parse_enum(std::string_view name) {
  if (const auto value = find_enum<E>(name)) return *value;
  std::string choices;
  for (const std::string_view choice : enum_names(E{})) choices.append(choices.empty() ? "" : ", ").append(choice);
  throw InputError{"'{}' is not one of {}", name, choices};
}

}  // namespace tunefarm
