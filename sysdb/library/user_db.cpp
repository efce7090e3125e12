#include "sysdb/library/user_db.h"

namespace tunefarm::library {
namespace {

constexpr std::int64_t user_db_id = 0x54465544;  // "TFUD".
constexpr std::int64_t user_db_version = 1;

// The key's columns come first, or the integrity check of SQLite 3.40 may report nulls that are not there.
constexpr std::string_view user_db_schema = R"(
CREATE TABLE choice (
  backend TEXT NOT NULL,
  arch TEXT NOT NULL,
  compute_units INTEGER NOT NULL,
  product TEXT NOT NULL,
  problem TEXT NOT NULL,
  callables TEXT NOT NULL,
  workspace_limit INTEGER NOT NULL,
  need_code INTEGER NOT NULL,
  winner TEXT NOT NULL,
  content_hash TEXT,
  config TEXT,
  time_ms REAL NOT NULL,
  chosen_at TEXT NOT NULL,
  PRIMARY KEY (backend, arch, compute_units, product, problem, callables, workspace_limit, need_code)
) WITHOUT ROWID)";

constexpr std::string_view select_choices = R"(
SELECT problem, callables, winner, content_hash, config, time_ms, chosen_at, workspace_limit, need_code
FROM choice WHERE backend = ? AND arch = ? AND compute_units = ? AND product = ? AND {}
ORDER BY chosen_at DESC)";

constexpr std::string_view delete_choice = R"(
DELETE FROM choice WHERE (backend, arch, compute_units, product, problem, callables, workspace_limit, need_code, winner,
                          content_hash, config, time_ms, chosen_at) IS (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?))";

std::int64_t integer_from(const sqlite::Database& file, std::string_view sql) {
  sqlite::Statement row = file.prepare(sql);
  return row.next() ? row.integer(0) : 0;
}

// False for a file with nothing in it, as a crash or another process's first save may leave for a moment.
bool has_schema(const sqlite::Database& file) {
  const std::int64_t id = integer_from(file, "PRAGMA application_id");
  if (id == 0 && integer_from(file, "SELECT count(*) FROM sqlite_master") == 0) return false;
  if (id != user_db_id) throw Error{"it is a database of another kind"};
  if (const std::int64_t version = integer_from(file, "PRAGMA user_version"); version != user_db_version) {
    throw Error{"its format is version {}, and this library reads version {}", version, user_db_version};
  }
  return true;
}

}  // namespace

UserDb::UserDb(const fs::path& path, const Target& target) : path_{fs::absolute(path)}, target_{target} {}

std::vector<SavedChoice> UserDb::read(const std::optional<std::string>& problem) const {
  std::vector<SavedChoice> choices;
  try {
    if (!fs::exists(path_)) return choices;
    sqlite::Database file = sqlite::Database::open_shared(path_);
    file.execute("BEGIN");
    if (!has_schema(file)) return choices;
    sqlite::Statement row = file.prepare(fmt::format(select_choices, problem ? "problem = ?" : "? IS NULL"));
    row.start({name_of(target_.backend), target_.arch, target_.compute_units, target_.product, problem});
    while (row.next()) {
      SavedChoice& choice = choices.emplace_back(
          SavedChoice{row.text(0), row.text(1), row.text(2), std::nullopt, Millis{row.real(5)}, row.text(6)});
      choice.limits = {static_cast<std::uint64_t>(row.integer(7)), row.integer(8) != 0};
      if (!row.is_null(3)) choice.solver = {{row.text(3)}, row.text(4)};
    }
    return choices;
  } catch (const std::runtime_error& error) {
    throw FileError{"{}: cannot read it as a user DB: {}", path_.string(), error.what()};
  }
}

void UserDb::save(const SavedChoice& choice) const {
  change("REPLACE INTO choice VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", choice);
}

void UserDb::remove(const SavedChoice& choice) const { change(delete_choice, choice); }

void UserDb::change(std::string_view sql, const SavedChoice& choice) const {
  try {
    fs::create_directories(path_.parent_path());
    sqlite::Database file = sqlite::Database::open_shared(path_);
    // A rollback journal, because a write-ahead log needs memory that the nodes of a cluster do not share.
    file.execute("PRAGMA synchronous = FULL; BEGIN IMMEDIATE");
    if (!has_schema(file)) {
      file.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; {}", user_db_id, user_db_version,
                               user_db_schema));
    }
    const auto content = choice.solver ? std::optional{choice.solver->content} : std::nullopt;
    const auto config = choice.solver ? std::optional{choice.solver->config} : std::nullopt;
    file.prepare(sql).run({name_of(target_.backend), target_.arch, target_.compute_units, target_.product,
                           choice.problem, choice.callables, choice.limits.workspace_bytes, choice.limits.need_code,
                           choice.winner, content, config, choice.time.count(), choice.chosen_at});
    file.execute("COMMIT");
  } catch (const std::runtime_error& error) {
    throw FileError{"{}: cannot save the choice in the user DB: {}", path_.string(), error.what()};
  }
}

}  // namespace tunefarm::library
