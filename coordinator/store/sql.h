#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "coordinator/store/sql_values.h"

// A typed front for libpqxx, so that its headers are compiled once.
namespace tunefarm::sql {

// The store cannot be reached, or cannot do its work.
class StoreError : public Error {
 public:
  using Error::Error;
};

// A failure that may be temporary, such as a full disk.
class Outage : public StoreError {
 public:
  using StoreError::StoreError;
};

// The session is gone, and its locks with it. A commit that threw this may or may not have happened.
class Disconnected : public Outage {
 public:
  using Outage::Outage;
};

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

struct Rows : std::vector<Row> {
  // One T for each row, with the columns read into these members in turn.
  template <class T, class... Members>
  std::vector<T> as(Members T::*... members) {
    std::vector<T> all(size());
    for (auto each = all.begin(); Row & row : *this) {
      row.read((*each).*members...);
      ++each;
    }
    return all;
  }
};

// For one thread, and one transaction at a time.
class Connection {
 public:
  // `url` is a libpq URL or connection string. Errors never quote it, since it may hold a password.
  // `revive` starts the server if it has ended.
  explicit Connection(const std::string& url, std::function<void()> revive = {});
  ~Connection();

  // Starts a new session. A connection never does so by itself. Throws Disconnected.
  void reopen();

  // From now on the session prepares its statements and prefers indexes, which suits one that repeats small statements.
  // Call it again every few seconds, to plan anew for tables that have grown.
  void keep_plans();

  // Whether it is waiting for the server just now. Any thread may ask.
  [[nodiscard]] bool is_waiting() const { return is_waiting_; }

  // For libpq. It may hold a password.
  [[nodiscard]] const std::string& settings() const { return settings_; }

 private:
  friend class Transaction;
  struct State;
  void open();

  std::string settings_;
  std::function<void()> revive_;
  std::atomic<bool> is_waiting_ = false;
  std::unique_ptr<State> state_;
};

// Whether no server is there, or one that is starting or stopping. Otherwise a failure to connect is a refusal.
bool is_away(const std::string& url);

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
  Rows run(std::string_view statement, const Params&... params) {
    return {execute(statement, {to_text(params)...})};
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

  // Batches a write. `statement` takes one array for each field, and runs once for all its rows, before the next
  // statement that is not deferred or the commit. Its errors are thrown there. Deferred writes must not depend on each
  // other's order, and `statement` must outlive the transaction.
  template <class... Fields>
  void defer(std::string_view statement, const Fields&... fields) {
    const std::array<Text, sizeof...(Fields)> row{to_text(fields)...};
    add_deferred(statement, row);
  }

  // A value for the table's identity column, for a row whose write is deferred. The values rise within a session.
  std::int64_t fresh_id(std::string_view table);

  // Rises with every statement that may have written, deferred ones aside.
  [[nodiscard]] std::uint64_t changes() const { return changes_; }

 private:
  std::vector<Row> execute(std::string_view statement, const std::vector<Text>& params);
  std::vector<Row> send(std::string_view statement, const std::vector<Text>& params);
  void add_deferred(std::string_view statement, std::span<const Text> row);
  void run_deferred();

  std::atomic<bool>& is_waiting_;  // The connection's.
  struct State;
  std::unique_ptr<State> state_;
  std::uint64_t changes_ = 0;
};

// Visits the rows of a cursor that was just declared, fetching `batch` at a time, and closes it.
void drain_cursor(Transaction& tx, std::string_view cursor, std::size_t batch, const std::function<void(Row&)>& visit);

}  // namespace tunefarm::sql
