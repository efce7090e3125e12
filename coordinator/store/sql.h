#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/bytes.h"
#include "common/enums.h"
#include "common/text.h"
#include "common/time.h"

// A typed front for libpqxx, so that its headers are compiled once.
namespace tunefarm::sql {

// The store cannot be reached, or cannot do its work.
class StoreError : public Error {
 public:
  using Error::Error;
};

// One that may pass, as when the disk is full.
class Outage : public StoreError {
 public:
  using StoreError::StoreError;
};

// The session is gone, and its locks with it. A commit that threw this may or may not have happened.
class Disconnected : public Outage {
 public:
  using Outage::Outage;
};

// A value as PostgreSQL spells it; nothing for NULL.
using Text = std::optional<std::string>;

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

std::string array_literal(const std::vector<Text>& elements);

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
    std::vector<Text> elements;
    for (const auto& element : value) elements.push_back(to_text(element));
    return array_literal(elements);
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
  } else {
    return T{text.value()};
  }
}

// One field of every element, as an array parameter for unnest().
template <class Range, class Field>
std::string column(const Range& range, const Field& field) {
  std::vector<Text> elements;
  for (const auto& element : range) elements.push_back(to_text(std::invoke(field, element)));
  return array_literal(elements);
}

class Row {
 public:
  explicit Row(std::vector<Text> fields) : fields_{std::move(fields)} {}

  // Each call takes the next columns.
  template <class T>
  T next() {
    return from_text<T>(fields_.at(position_++));
  }

  template <class... Ts>
  void read(Ts&... targets) {
    ((targets = next<Ts>()), ...);
  }

 private:
  std::vector<Text> fields_;
  std::size_t position_ = 0;
};

// For one thread, and one transaction at a time.
class Connection {
 public:
  // `url` is a libpq URL or connection string. Errors never quote it, since it may hold a password.
  // `revive` starts the server if it has ended.
  explicit Connection(const std::string& url, std::function<void()> revive = {});
  ~Connection();

  // Starts a new session, which nothing else ever does. Throws Disconnected.
  void reopen();

 private:
  friend class Transaction;
  struct State;
  void open();

  std::string settings_;
  std::function<void()> revive_;
  std::unique_ptr<State> state_;
};

// Rolled back unless committed. Statements throw InputError where PostgreSQL refuses the data, else StoreError.
class Transaction {
 public:
  explicit Transaction(Connection& connection);
  ~Transaction();

  // Durable on return.
  void commit();

  // Several statements, with no parameters.
  void script(std::string_view statements);

  template <class... Params>
  std::vector<Row> run(std::string_view statement, const Params&... params) {
    return execute(statement, {to_text(params)...});
  }

  // The first column of every row.
  template <class T, class... Params>
  std::vector<T> values(std::string_view statement, const Params&... params) {
    std::vector<T> found;
    for (Row& row : run(statement, params...)) found.push_back(row.next<T>());
    return found;
  }

  template <class T, class... Params>
  std::optional<T> first(std::string_view statement, const Params&... params) {
    std::vector<Row> rows = run(statement, params...);
    return rows.empty() ? std::nullopt : rows.front().next<std::optional<T>>();
  }

  template <class T, class... Params>
  T one(std::string_view statement, const Params&... params) {
    return run(statement, params...).at(0).template next<T>();
  }

 private:
  std::vector<Row> execute(std::string_view statement, const std::vector<Text>& params);

  struct State;
  std::unique_ptr<State> state_;
};

// Visits the rows of a cursor that was just declared, fetching `batch` at a time, and closes it.
void drain_cursor(Transaction& tx, std::string_view cursor, std::size_t batch, const std::function<void(Row&)>& visit);

}  // namespace tunefarm::sql
