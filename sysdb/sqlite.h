#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "common/base/bytes.h"
#include "common/base/files.h"

struct sqlite3;
struct sqlite3_stmt;

// The little of SQLite that database files need. Failures throw Error, with SQLite's words.
namespace tunefarm::sqlite {

// A statement's parameter. It refers to text and bytes without owning them.
class Cell {
 public:
  Cell(std::integral auto value) : value_{static_cast<std::int64_t>(value)} {}
  Cell(double value) : value_{value} {}
  Cell(std::string_view text) : value_{text} {}
  Cell(const std::string& text) : value_{std::string_view{text}} {}
  Cell(const Hash& hash) : Cell{hash.hex} {}
  Cell(const Bytes& bytes) : value_{&bytes} {}
  template <class T>
  Cell(const std::optional<T>& value) {
    if (value) *this = Cell{*value};
  }

 private:
  friend class Statement;
  std::variant<std::monostate, std::int64_t, double, std::string_view, const Bytes*> value_;
};

// Must not outlive its Database.
class Statement {
 public:
  // Runs a statement that gives no rows.
  void run(std::initializer_list<Cell> parameters) { run(std::span{parameters}); }
  void run(std::span<const Cell> parameters);

  // Starts a query afresh. Text and bytes must stay as they are while its rows are read.
  Statement& start(std::initializer_list<Cell> parameters);

  // Moves to the next row, if there is one.
  [[nodiscard]] bool next();

  // These throw if the column holds another type.
  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] double real(int column) const;
  [[nodiscard]] std::string text(int column) const;
  [[nodiscard]] Bytes bytes(int column) const;
  [[nodiscard]] bool is_null(int column) const;

 private:
  friend class Database;
  explicit Statement(sqlite3_stmt* statement);
  void bind(std::span<const Cell> parameters);
  void expect(int column, int type) const;
  [[nodiscard]] std::string content(int column, int type) const;

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

// For one thread at a time, with its statements.
class Database {
 public:
  // A new file with no journal, for a draft that is thrown away on failure.
  static Database create(const fs::path& path);
  // Takes no locks and makes no side files, so the file must not be changed in place meanwhile.
  static Database open_immutable(const fs::path& path);
  // For a copy that nobody else uses. It takes in the log or journal that stands beside the file.
  static Database open_copy(const fs::path& path);
  // Made if it is absent. Other processes may use it too: a statement waits up to 5 s for their locks.
  static Database open_shared(const fs::path& path);

  // Any number of statements, with no parameters.
  void execute(const std::string& sql);
  [[nodiscard]] Statement prepare(std::string_view sql) const;

 private:
  Database(const fs::path& path, std::string_view query, int flags);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace tunefarm::sqlite
