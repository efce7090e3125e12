#include "coordinator/store/sql.h"

#include <libpq-fe.h>

#include <iomanip>
#include <map>
#include <pqxx/pqxx>
#include <sstream>

// What libpqxx 6 has is deprecated in 7.10, and what replaces it is not in 6.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace tunefarm::sql {
namespace {

constexpr std::size_t most_params = 24;

// libpqxx 6 and 7 share no call for a list of parameters that is only known at run time.
template <class Call, class... Bound>
pqxx::result call_with(const Call& call, std::span<const Text> rest, Bound... bound) {
  if (rest.empty()) return call(bound...);
  if constexpr (sizeof...(Bound) < most_params) {
    return call_with(call, rest.subspan(1), bound..., rest[0] ? rest[0]->c_str() : nullptr);
  }
  throw StoreError{"a statement has more than {} parameters", most_params};
}

// PostgreSQL lets only a statement that starts with WITH hide a write, and none of our functions writes.
bool only_reads(std::string_view statement) { return trim(statement).starts_with("SELECT"); }

// libpq would silently cut a value at a NUL byte.
void check_storable(std::span<const Text> values) {
  for (const Text& value : values) {
    if (value && value->find('\0') != std::string::npos) throw InputError{"the store cannot hold text with a NUL byte"};
  }
}

std::string_view cause_of(const std::exception& error) { return split(trim(error.what()), '\n').front(); }

// Holds a connection's flag up during a call that waits for the server.
class Waiting {
 public:
  explicit Waiting(std::atomic<bool>& flag) : flag_{flag} { flag_ = true; }
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;
  ~Waiting() { flag_ = false; }

 private:
  std::atomic<bool>& flag_;
};

template <class Action>
auto translated(std::atomic<bool>& is_waiting, const Action& action) {
  const Waiting waiting{is_waiting};
  try {
    return action();
  } catch (const pqxx::insufficient_privilege& error) {  // libpqxx 6 gives this and the next no SQLSTATE.
    throw StoreError{
        "the database role lacks a privilege: {}\nIt should own the database, or have GRANT CREATE ON SCHEMA public",
        cause_of(error)};
  } catch (const pqxx::transaction_rollback& error) {
    throw Outage{"the store cannot work now: {}", cause_of(error)};
  } catch (const pqxx::sql_error& error) {
    const std::string& state = error.sqlstate();
    // Data exceptions, broken constraints and values past a limit.
    if (state.starts_with("22") || state.starts_with("23") || state.starts_with("54")) {
      throw InputError{"the store refuses the data: {}", trim(error.what())};
    }
    const std::string_view cause = cause_of(error);
    if (state.empty() || state.starts_with("08") || state.starts_with("57P") || state == "25P03") {
      throw Disconnected{"the connection to the store was lost: {}", cause};
    }
    if (state == "53100") throw Outage{"the store's disk is full: {}", cause};
    // A lack of resources, an I/O error, a conflict, a timeout, or a server that has become read-only.
    if (state.starts_with("53") || state.starts_with("58") || state.starts_with("40") || state == "57014" ||
        state == "55P03" || state == "25006") {
      throw Outage{"the store cannot work now: {}", cause};
    }
    throw StoreError{"the store failed: {}", trim(error.what())};
  } catch (const pqxx::failure& error) {
    const std::string_view cause = cause_of(error);
    // libpqxx 6 trips over the closed connection before it reports why.
    const bool is_closed = cause.ends_with("not connected.");
    throw Disconnected{"the connection to the store was lost: {}", is_closed ? "the server closed it" : cause};
  }
}

// libpq quotes the parts of a URL that it cannot use, the password among them, so its words are not passed on.
[[noreturn]] void refuse_url() {
  throw InputError{
      "the database URL is malformed; write one such as postgresql://user@host/database, with any @ / ? or % of a "
      "password as %40 %2F %3F or %25"};
}

// The URL as a connection string, with limits on how long a cut network goes unnoticed unless it sets its own.
std::string settings_from(const std::string& url) {
  std::map<std::string, std::string> settings{
      {"keepalives_idle", "5"}, {"keepalives_interval", "2"}, {"keepalives_count", "5"}, {"tcp_user_timeout", "15000"}};
  if (std::getenv("PGCONNECT_TIMEOUT") == nullptr) settings["connect_timeout"] = "10";
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> parsed{PQconninfoParse(url.c_str(), nullptr),
                                                                              PQconninfoFree};
  if (!parsed) refuse_url();
  for (const PQconninfoOption* option = parsed.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) settings[option->keyword] = option->val;
  }
  std::ostringstream text;
  for (const auto& [keyword, value] : settings) {
    // The rest of a password with a bare @ or / in it, which an error would show as the host or the database.
    const bool names_server = keyword == "host" || keyword == "port" || keyword == "dbname";
    if (names_server && url.starts_with("postgres") && !value.starts_with('/') && value.find('@') != std::string::npos)
      refuse_url();
    text << keyword << '=' << std::quoted(value, '\'') << ' ';
  }
  return text.str();
}

}  // namespace

bool is_away(const std::string& url) {
  const PGPing answer = PQping(settings_from(url).c_str());
  return answer == PQPING_NO_RESPONSE || answer == PQPING_REJECT;
}

struct Connection::State {
  explicit State(const std::string& settings) : connection{settings} {
#if PQXX_VERSION_MAJOR < 7
    // It would reconnect unseen, and a coordinator would carry on without its lock.
    connection.inhibit_reactivation(true);
#endif
  }

  const std::string& name_for(std::string_view statement) {
    if (const auto found = prepared.find(statement); found != prepared.end()) return found->second;
    const std::string name = fmt::format("s{}", prepared.size());
    connection.prepare(name, std::string{statement});
    return prepared.emplace(statement, name).first->second;
  }

  pqxx::connection connection;
  // libpqxx would print what is also thrown.
  pqxx::quiet_errorhandler quiet{connection};
  bool keeps_plans = false;
  std::map<std::string, std::string, std::less<>> prepared;  // Each statement's name.

  struct Ids {
    std::vector<std::int64_t> left;  // Falling.
    std::size_t drawn = 0;
  };
  std::map<std::string, Ids, std::less<>> ids;
};

Connection::Connection(const std::string& url, std::function<void()> revive)
    : settings_{settings_from(url)}, revive_{std::move(revive)} {
  open();
}

void Connection::reopen() {
  state_.reset();
  try {
    const Waiting waiting{is_waiting_};
    if (revive_) revive_();
  } catch (const std::runtime_error& error) {
    throw Disconnected{"{}", error.what()};
  }
  open();
}

void Connection::open() {
  try {
    const Waiting waiting{is_waiting_};
    state_ = std::make_unique<State>(settings_);
  } catch (const pqxx::failure& error) {
    const std::string_view cause = trim(error.what());
    if (cause.starts_with("invalid ") || cause.starts_with("could not match")) refuse_url();
    throw Disconnected{"cannot connect to the store: {}", cause};
  }
  Transaction tx{*this};
  // JIT compiling costs more than any of our statements. The rest frees the locks of a client that is cut off.
  tx.script(
      "SET client_encoding = 'UTF8'; SET client_min_messages = warning; SET extra_float_digits = 3; SET jit = off; "
      "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4; "
      "SET tcp_user_timeout = 30000");
  tx.commit();
}

Connection::~Connection() = default;

void Connection::keep_plans() {
  Transaction tx{*this};
  // Otherwise a plan made for a small table would go on scanning all of it. Only a plain index scan marks dead entries,
  // of which the queue's indexes are full.
  tx.script("SET enable_seqscan = off; SET enable_bitmapscan = off; DISCARD PLANS");
  tx.commit();
  state_->keeps_plans = true;
}

struct Transaction::State {
  explicit State(Connection::State& its_session) : session{its_session}, work{session.connection} {}
  Connection::State& session;
  pqxx::work work;

  struct Deferred {
    std::string_view statement;
    std::vector<ArrayWriter> columns;
  };
  std::vector<Deferred> deferred;
};

Transaction::Transaction(Connection& connection) : is_waiting_{connection.is_waiting_} {
  if (!connection.state_) throw Disconnected{"the connection to the store was lost"};
  state_ = translated(is_waiting_, [&] { return std::make_unique<State>(*connection.state_); });
}

Transaction::~Transaction() {
  const Waiting for_rollback{is_waiting_};
  state_.reset();
}

void Transaction::commit() {
  run_deferred();
  translated(is_waiting_, [&] { state_->work.commit(); });
}

void Transaction::script(std::string_view statements) {
  run_deferred();
  ++changes_;
  translated(is_waiting_, [&] { state_->work.exec(std::string{statements}); });
}

std::int64_t Transaction::fresh_id(std::string_view table) {
  constexpr auto draw_sql = R"(
    SELECT nextval((SELECT pg_get_serial_sequence($1, 'id')::regclass)) FROM generate_series(1, $2) ORDER BY 1 DESC)";
  auto& [left, drawn] = state_->session.ids[std::string{table}];
  if (left.empty()) {
    // Those that are never used leave a gap, so a short session draws few.
    const std::size_t count = std::clamp<std::size_t>(drawn / 4, 1, 4096);
    for (Row& row : send(draw_sql, {to_text(table), to_text(count)})) left.push_back(row.next<std::int64_t>());
    drawn += count;
  }
  const std::int64_t id = left.back();
  left.pop_back();
  return id;
}

void Transaction::add_deferred(std::string_view statement, std::span<const Text> row) {
  check_storable(row);
  std::vector<State::Deferred>& deferred = state_->deferred;
  auto found = std::ranges::find(deferred, statement, &State::Deferred::statement);
  if (found == deferred.end()) found = deferred.insert(found, {statement, std::vector<ArrayWriter>(row.size())});
  for (std::size_t i = 0; i < row.size(); ++i) found->columns.at(i).add(row[i]);
}

void Transaction::run_deferred() {
  for (auto& [statement, columns] : std::exchange(state_->deferred, {})) {
    std::vector<Text> params;
    for (ArrayWriter& each : columns) params.emplace_back(std::move(each).literal());
    send(statement, params);
  }
}

std::vector<Row> Transaction::execute(std::string_view statement, const std::vector<Text>& params) {
  check_storable(params);
  run_deferred();
  if (!only_reads(statement)) ++changes_;
  return send(statement, params);
}

std::vector<Row> Transaction::send(std::string_view statement, const std::vector<Text>& params) {
  Connection::State& session = state_->session;
  const pqxx::result result = translated(is_waiting_, [&] {
    const std::string* name = session.keeps_plans ? &session.name_for(statement) : nullptr;
    const auto call = [&](auto... bound) {
      return name ? state_->work.exec_prepared(*name, bound...)
                  : state_->work.exec_params(std::string{statement}, bound...);
    };
    return call_with(call, params);
  });
  std::vector<Row> rows;
  rows.reserve(result.size());
  for (const auto& row : result) {
    std::vector<Text> fields;
    fields.reserve(row.size());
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

#pragma GCC diagnostic pop
