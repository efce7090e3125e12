#pragma once

#include "common/base/embedded.h"
#include "coordinator/store/sql.h"

namespace tunefarm {
const EmbeddedFiles& embedded_migrations();
}

namespace tunefarm::store {

// Whether the database has ever been migrated.
bool exists(sql::Connection& connection);

// Applies the migrations in schema/ that the store lacks, all or none. Any number of processes may call it at once.
// Throws InputError for a store that a newer tunefarm has migrated.
void migrate(sql::Connection& connection);

// Makes this connection the store's one coordinator until it closes. False if another is.
[[nodiscard]] bool try_lock_coordinator(sql::Connection& connection);

// Ends the session that holds that lock, if it has left the server waiting for this long and is not a local run's.
// False if there was none. It takes the same role as that session's, or pg_read_all_stats and pg_signal_backend.
bool end_silent_coordinator(sql::Connection& connection, Millis silence);

// Says, until this connection closes, that the store's coordinator serves one campaign alone, as that of `run` does.
void mark_local_run(sql::Connection& connection);
// Takes the coordinator's lock and that mark together, if it can. Returns who has the store now.
enum class Holder { caller, local_run, coordinator };
[[nodiscard]] Holder try_lock_for_local_run(sql::Connection& connection);

// Whether the store has a coordinator now, and it is, or is not, that of a local run.
bool has_coordinator(sql::Transaction& tx, bool is_local_run);

std::string server_version(sql::Connection& connection);

}  // namespace tunefarm::store
