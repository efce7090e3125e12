#include "sysdb/sqlite.h"

#include <sqlite3.h>

#include "common/base/error.h"
#include "common/base/overloaded.h"

namespace tunefarm::sqlite {
namespace {

void check(int status, sqlite3* connection) {
  if (status != SQLITE_OK) throw Error{"{}", sqlite3_errmsg(connection)};
}

std::string uri_of(const fs::path& path, std::string_view query) {
  std::string uri = "file://";
  for (const char c : fs::absolute(path).string()) {
    uri += c == '%' || c == '?' || c == '#' ? fmt::format("%{:02X}", static_cast<int>(c)) : std::string{c};
  }
  return uri.append(query);
}

}  // namespace

Statement::Statement(sqlite3_stmt* statement) : statement_{statement, sqlite3_finalize} {}

void Statement::bind(std::span<const Cell> parameters) {
  sqlite3_stmt* const statement = statement_.get();
  int position = 0;
  const Overloaded put{[&](std::monostate) { return sqlite3_bind_null(statement, position); },
                       [&](std::int64_t value) { return sqlite3_bind_int64(statement, position, value); },
                       [&](double value) { return sqlite3_bind_double(statement, position, value); },
                       [&](std::string_view text) {
                         // A null pointer would bind NULL.
                         return sqlite3_bind_text64(statement, position, text.empty() ? "" : text.data(), text.size(),
                                                    SQLITE_STATIC, SQLITE_UTF8);
                       },
                       [&](const Bytes* bytes) {
                         return sqlite3_bind_blob64(statement, position, bytes->data.data(), bytes->data.size(),
                                                    SQLITE_STATIC);
                       }};
  for (const Cell& parameter : parameters) {
    ++position;
    check(std::visit(put, parameter.value_), sqlite3_db_handle(statement));
  }
}

void Statement::run(std::span<const Cell> parameters) {
  bind(parameters);
  sqlite3_step(statement_.get());
  check(sqlite3_reset(statement_.get()), sqlite3_db_handle(statement_.get()));
}

Statement& Statement::start(std::initializer_list<Cell> parameters) {
  sqlite3_reset(statement_.get());
  bind(parameters);
  return *this;
}

bool Statement::next() {
  const int status = sqlite3_step(statement_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) check(status, sqlite3_db_handle(statement_.get()));
  return status == SQLITE_ROW;
}

void Statement::expect(int column, int type) const {
  if (sqlite3_column_type(statement_.get(), column) == type) return;
  throw Error{"the column {} holds a value of the wrong type", sqlite3_column_name(statement_.get(), column)};
}

std::int64_t Statement::integer(int column) const {
  expect(column, SQLITE_INTEGER);
  return sqlite3_column_int64(statement_.get(), column);
}

double Statement::real(int column) const {
  expect(column, SQLITE_FLOAT);
  return sqlite3_column_double(statement_.get(), column);
}

std::string Statement::content(int column, int type) const {
  expect(column, type);
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {data, data + sqlite3_column_bytes(statement_.get(), column)};
}

std::string Statement::text(int column) const { return content(column, SQLITE_TEXT); }

Bytes Statement::bytes(int column) const { return {content(column, SQLITE_BLOB)}; }

bool Statement::is_null(int column) const { return sqlite3_column_type(statement_.get(), column) == SQLITE_NULL; }

Database::Database(const fs::path& path, std::string_view query, int flags) : connection_{nullptr, sqlite3_close} {
  sqlite3* connection = nullptr;
  const int status =
      sqlite3_open_v2(uri_of(path, query).c_str(), &connection, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  check(status, connection);
}

Database Database::create(const fs::path& path) {
  Database database{path, "?nolock=1", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE};
  database.execute("PRAGMA page_size = 4096; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
  return database;
}

Database Database::open_immutable(const fs::path& path) { return {path, "?immutable=1", SQLITE_OPEN_READONLY}; }

Database Database::open_copy(const fs::path& path) { return {path, "", SQLITE_OPEN_READWRITE}; }

Database Database::open_shared(const fs::path& path) {
  Database database{path, "", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE};
  sqlite3_busy_timeout(database.connection_.get(), 5000);
  return database;
}

void Database::execute(const std::string& sql) {
  check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr), connection_.get());
}

Statement Database::prepare(std::string_view sql) const {
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &statement, nullptr),
        connection_.get());
  return Statement{statement};
}

}  // namespace tunefarm::sqlite
