#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/base/bytes.h"
#include "common/base/enums.h"
#include "common/base/text.h"
#include "common/base/time.h"

// Our types as the text that PostgreSQL reads and writes.
namespace tunefarm::sql {

// A value as PostgreSQL spells it; nothing for NULL.
using Text = std::optional<std::string>;

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

template <class T>
inline constexpr bool is_vector = false;
template <class T>
inline constexpr bool is_vector<std::vector<T>> = true;

// PostgreSQL's text cannot hold a NUL, so each becomes a space.
std::string without_nul(std::string text);

// Arrays have one dimension.
class ArrayWriter {
 public:
  void add(const Text& element);
  std::string literal() && { return std::move(text_ += '}'); }

 private:
  std::string text_ = "{";
};
std::vector<Text> array_elements(std::string_view literal);

// Bytes become base64: the statement applies decode($1, 'base64'), and encode(column, 'base64') to read them back.
template <class T>
Text to_text(const T& value) {
  if constexpr (is_optional<T>) {
    return value ? to_text(*value) : std::nullopt;
  } else if constexpr (NamedEnum<T>) {
    return std::string{name_of(value)};
  } else if constexpr (std::is_enum_v<T>) {
    return std::to_string(static_cast<std::int64_t>(value));
  } else if constexpr (std::is_same_v<T, Millis>) {
    return to_text(value.count());
  } else if constexpr (std::is_same_v<T, Hash>) {
    return value.hex;
  } else if constexpr (std::is_same_v<T, Bytes>) {
    return to_base64(value);
  } else if constexpr (std::is_arithmetic_v<T>) {
    return fmt::format("{}", value);
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    return std::string{value};
  } else {
    ArrayWriter array;
    for (const auto& element : value) array.add(to_text(element));
    return std::move(array).literal();
  }
}

template <class T>
T from_text(const Text& text) {
  if constexpr (is_optional<T>) {
    return text ? T{from_text<typename T::value_type>(text)} : std::nullopt;
  } else if constexpr (NamedEnum<T>) {
    return parse_enum<T>(text.value());
  } else if constexpr (std::is_enum_v<T>) {
    return T{from_text<std::int64_t>(text)};
  } else if constexpr (std::is_same_v<T, Millis>) {
    return Millis{from_text<double>(text)};
  } else if constexpr (std::is_same_v<T, Bytes>) {
    return from_base64(text.value());
  } else if constexpr (std::is_same_v<T, bool>) {
    return text.value() == "t";
  } else if constexpr (std::is_arithmetic_v<T>) {
    return parse_number<T>(text.value()).value();
  } else if constexpr (is_vector<T>) {
    T elements;
    for (const Text& element : array_elements(text.value()))
      elements.push_back(from_text<typename T::value_type>(element));
    return elements;
  } else {
    return T{text.value()};
  }
}

// One field of every element, as an array parameter for unnest().
template <class Range, class Field>
std::string column(const Range& range, const Field& field) {
  ArrayWriter array;
  for (const auto& element : range) array.add(to_text(std::invoke(field, element)));
  return std::move(array).literal();
}

}  // namespace tunefarm::sql
