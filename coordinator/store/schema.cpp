#include "coordinator/store/schema.h"

#include <map>

namespace tunefarm::store {
namespace {

constexpr int lock_class = 0x74756E65;  // "tune"
constexpr int migration_lock = 1;
constexpr int coordinator_lock = 2;
constexpr int local_run_lock = 3;

// Silence is time that the server spends waiting for the client, so a slow statement does not count.
constexpr auto end_silent_sql = R"(
  WITH held AS (
    SELECT pid, objid::bigint AS lock FROM pg_locks
    WHERE locktype = 'advisory' AND granted AND classid::bigint = $1 AND objsubid = 2 AND mode = 'ExclusiveLock'
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))
  SELECT pg_terminate_backend(pid) FROM pg_stat_activity
  WHERE pid IN (SELECT pid FROM held WHERE lock = $2 EXCEPT SELECT pid FROM held WHERE lock = $3)
    AND wait_event_type = 'Client' AND state_change < now() - $4 * interval '1 ms')";

constexpr auto has_coordinator_sql = R"(
  SELECT coalesce(bool_or(objid::bigint = $2) AND bool_or(objid::bigint = $3) = $4, false) FROM pg_locks
  WHERE locktype = 'advisory' AND granted AND classid::bigint = $1 AND objsubid = 2 AND mode = 'ExclusiveLock'
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))";

std::map<int, std::string_view> migrations() {
  constexpr std::string_view folder = "schema/";
  std::map<int, std::string_view> by_version;
  for (const auto& [path, text] : embedded_migrations()) {
    if (path.starts_with(folder)) by_version.emplace(parse_number<int>(path.substr(folder.size(), 4)).value(), text);
  }
  return by_version;
}

bool has_migrations(sql::Transaction& tx) {
  return tx.one<bool>(
      "SELECT EXISTS (SELECT FROM pg_tables WHERE tablename = 'migration' AND schemaname = "
      "ANY(current_schemas(false)))");
}

}  // namespace

bool exists(sql::Connection& connection) {
  sql::Transaction tx{connection};
  return has_migrations(tx);
}

void migrate(sql::Connection& connection) {
  sql::Transaction tx{connection};
  tx.run("SELECT pg_advisory_xact_lock($1, $2)", lock_class, migration_lock);
  // Asked first, so that a role which may only read can open a store that is up to date.
  if (!has_migrations(tx)) {
    tx.script("CREATE TABLE migration (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())");
  }
  const int stored = tx.one<int>("SELECT coalesce(max(version), 0) FROM migration");
  const std::map<int, std::string_view> all = migrations();
  if (const int known = all.rbegin()->first; stored > known) {
    throw InputError{"the store has schema version {} and this tunefarm knows only {}; use a newer tunefarm", stored,
                     known};
  }
  for (const auto& [version, statements] : all) {
    if (version <= stored) continue;
    tx.script(statements);
    tx.run("INSERT INTO migration (version) VALUES ($1)", version);
  }
  tx.commit();
}

bool try_lock_coordinator(sql::Connection& connection) {
  sql::Transaction tx{connection};
  const bool locked = tx.one<bool>("SELECT pg_try_advisory_lock($1, $2)", lock_class, coordinator_lock);
  tx.commit();
  return locked;
}

bool end_silent_coordinator(sql::Connection& connection, Millis silence) {
  sql::Transaction tx{connection};
  return tx.first<bool>(end_silent_sql, lock_class, coordinator_lock, local_run_lock, silence).value_or(false);
}

void mark_local_run(sql::Connection& connection) {
  sql::Transaction tx{connection};
  tx.run("SELECT pg_advisory_lock($1, $2)", lock_class, local_run_lock);
  tx.commit();
}

Holder try_lock_for_local_run(sql::Connection& connection) {
  sql::Transaction tx{connection};
  const auto try_lock = [&](int lock) { return tx.one<bool>("SELECT pg_try_advisory_lock($1, $2)", lock_class, lock); };
  // The mark comes first, so that a run which is just starting is never taken for a cluster's coordinator.
  Holder holder = Holder::local_run;
  if (try_lock(local_run_lock)) holder = try_lock(coordinator_lock) ? Holder::caller : Holder::coordinator;
  if (holder == Holder::coordinator) tx.run("SELECT pg_advisory_unlock($1, $2)", lock_class, local_run_lock);
  tx.commit();
  return holder;
}

bool has_coordinator(sql::Transaction& tx, bool is_local_run) {
  return tx.one<bool>(has_coordinator_sql, lock_class, coordinator_lock, local_run_lock, is_local_run);
}

std::string server_version(sql::Connection& connection) {
  return sql::Transaction{connection}.one<std::string>("SHOW server_version");
}

}  // namespace tunefarm::store
