#include "coordinator/store/sql.h"

#include <pqxx/pqxx>

namespace tunefarm::sql {
namespace {

constexpr std::size_t most_params = 24;

// libpqxx 6 and 7 share no call for a list of parameters that is only known at run time.
template <class... Bound>
pqxx::result execute_with(pqxx::work& work, const std::string& statement, std::span<const Text> rest, Bound... bound) {
  if (rest.empty()) return work.exec_params(statement, bound...);
  if constexpr (sizeof...(Bound) < most_params) {
    return execute_with(work, statement, rest.subspan(1), bound..., rest[0] ? rest[0]->c_str() : nullptr);
  }
  throw StoreError{"a statement has more than {} parameters", most_params};
}

template <class Action>
auto translated(const Action& action) {
  try {
    return action();
  } catch (const pqxx::sql_error& error) {
    const std::string& state = error.sqlstate();
    // Data exceptions, broken constraints and values past a limit.
    if (state.starts_with("22") || state.starts_with("23") || state.starts_with("54")) {
      throw InputError{"the store refuses the data: {}", trim(error.what())};
    }
    if (state == "42501") {
      throw StoreError{
          "the database role lacks a privilege: {}\nIt should own the database, or have GRANT CREATE ON SCHEMA public",
          split(error.what(), '\n').front()};
    }
    throw StoreError{"the store failed: {}", trim(error.what())};
  } catch (const pqxx::failure& error) {
    throw StoreError{"the connection to the store was lost: {}", trim(error.what())};
  }
}

}  // namespace

std::string array_literal(const std::vector<Text>& elements) {
  std::string literal = "{";
  for (const Text& element : elements) {
    if (literal.size() > 1) literal += ',';
    if (!element) {
      literal += "NULL";
      continue;
    }
    literal += '"';
    for (const char c : *element) {
      if (c == '"' || c == '\\') literal += '\\';
      literal += c;
    }
    literal += '"';
  }
  return literal + '}';
}

struct Connection::State {
  explicit State(const std::string& url) : connection{url} {}
  pqxx::connection connection;
};

Connection::Connection(const std::string& url) {
  try {
    state_ = std::make_unique<State>(url);
  } catch (const pqxx::failure& error) {
    const std::string_view cause = trim(error.what());
    // libpq quotes the parts of a URL that it cannot parse, the password among them.
    if (!cause.starts_with("connection to server") && !cause.starts_with("could not translate host name")) {
      throw InputError{"the database URL is malformed; write one such as postgresql://user@host/database"};
    }
    throw StoreError{"cannot connect to the store: {}", cause};
  }
  Transaction tx{*this};
  // JIT compiling costs more than any of our statements.
  tx.script(
      "SET client_encoding = 'UTF8'; SET client_min_messages = warning; SET extra_float_digits = 3; SET jit = off");
  tx.commit();
}

Connection::~Connection() = default;

struct Transaction::State {
  explicit State(pqxx::connection& connection) : work{connection} {}
  pqxx::work work;
};

Transaction::Transaction(Connection& connection)
    : state_{translated([&] { return std::make_unique<State>(connection.state_->connection); })} {}

Transaction::~Transaction() = default;

void Transaction::commit() {
  translated([&] { state_->work.commit(); });
}

void Transaction::script(std::string_view statements) {
  translated([&] { state_->work.exec(std::string{statements}); });
}

std::vector<Row> Transaction::execute(std::string_view statement, const std::vector<Text>& params) {
  for (const Text& param : params) {
    // libpq would silently cut the value there.
    if (param && param->find('\0') != std::string::npos) throw InputError{"the store cannot hold text with a NUL byte"};
  }
  const pqxx::result result = translated([&] { return execute_with(state_->work, std::string{statement}, params); });
  std::vector<Row> rows;
  for (const auto& row : result) {
    std::vector<Text> fields;
    for (const auto& field : row) fields.push_back(field.is_null() ? std::nullopt : Text{field.c_str()});
    rows.emplace_back(std::move(fields));
  }
  return rows;
}

void drain_cursor(Transaction& tx, std::string_view cursor, std::size_t batch, const std::function<void(Row&)>& visit) {
  for (std::vector<Row> rows; !(rows = tx.run(fmt::format("FETCH {} FROM {}", batch, cursor))).empty();) {
    for (Row& row : rows) visit(row);
  }
  tx.run(fmt::format("CLOSE {}", cursor));
}

}  // namespace tunefarm::sql
