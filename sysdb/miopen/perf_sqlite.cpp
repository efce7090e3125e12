#include "sysdb/miopen/perf_sqlite.h"

#include <fmt/ranges.h>

#include "common/problem/conv_keys.h"
#include "common/text.h"
#include "sysdb/miopen/items.h"
#include "sysdb/miopen/storage.h"

namespace tunefarm::miopen {
namespace {

// A perf key is the numbers and then the texts. MIOpen's table has the texts first.
constexpr auto number_columns =
    names("spatial_dim", "in_channels", "in_h", "in_w", "in_d", "fil_h", "fil_w", "fil_d", "out_channels", "batchsize",
          "pad_h", "pad_w", "pad_d", "conv_stride_h", "conv_stride_w", "conv_stride_d", "dilation_h", "dilation_w",
          "dilation_d", "bias", "group_count");
constexpr auto text_columns = names("layout", "data_type", "direction");
constexpr std::size_t key_column_count = number_columns.size() + text_columns.size();

std::string perf_schema_sql() {
  return fmt::format(R"(
    CREATE TABLE config (id INTEGER PRIMARY KEY ASC, {} TEXT NOT NULL, {} INT NOT NULL);
    CREATE TABLE perf_db (id INTEGER PRIMARY KEY ASC, solver TEXT NOT NULL, config INTEGER NOT NULL, params TEXT NOT NULL);
    CREATE UNIQUE INDEX idx_config ON config ({}, {});
    CREATE UNIQUE INDEX idx_perf_db ON perf_db (solver, config);)",
                     fmt::join(text_columns, " TEXT NOT NULL, "), fmt::join(number_columns, " INT NOT NULL, "),
                     fmt::join(text_columns, ", "), fmt::join(number_columns, ", "));
}

// The key is NULL for a row whose config is missing.
std::string perf_rows_sql() {
  return fmt::format(R"(
    SELECT p.id, c.{} || 'x' || c.{}, coalesce(CAST(p.solver AS TEXT), ''), coalesce(CAST(p.params AS TEXT), '')
    FROM perf_db p LEFT JOIN config c ON c.id = p.config ORDER BY p.id)",
                     fmt::join(number_columns, " || 'x' || c."), fmt::join(text_columns, " || 'x' || c."));
}

// A row whose key is malformed is reported.
bool has_perf_key(const Place& place) {
  try {
    from_perf_key(place.key);
    return true;
  } catch (const InputError& error) {
    place.flaw(Flaw::Kind::malformed, fmt::format("{}; the row is skipped", error.what()));
    return false;
  }
}

}  // namespace

PerfDb read_perf_sqlite(const fs::path& path, const FileName& name, const ReportFlaw& report) {
  PlainFile plain{path, name};
  PerfDb db;
  try {
    const sqlite::Database database = plain.open_sqlite({"config", "perf_db"});
    for (sqlite::Statement rows = database.prepare(perf_rows_sql()); rows.next();) {
      const std::string key = rows.is_null(1) ? "" : rows.text(1);
      const Place place{report, path, rows.integer(0), key};
      if (key.empty()) {
        place.flaw(Flaw::Kind::malformed, "the table config has no complete row for this entry; it is skipped");
      } else if (db.contains(key) || has_perf_key(place)) {
        auto item = read_perf_item(rows.text(2), rows.text(3), place);
        if (item) add_first_item(db[key], std::move(*item), place);
      }
    }
  } catch (const Error& error) {
    throw InputError{"{}: it cannot be read as an SQLite perf-db: {}", path.string(), error.what()};
  }
  return db;
}

bool sqlite_can_hold(std::string_view key) { return split(key, 'x').size() == key_column_count; }

void write_perf_sqlite(const PerfDb& db, const fs::path& path) {
  sqlite::Database database = sqlite::Database::create(path);
  database.execute("BEGIN;" + perf_schema_sql());
  sqlite::Statement add_config =
      database.prepare(fmt::format("INSERT INTO config (id, {}, {}) VALUES (?, {})", fmt::join(number_columns, ", "),
                                   fmt::join(text_columns, ", "), fmt::join(std::vector(key_column_count, '?'), ", ")));
  sqlite::Statement add_item = database.prepare("INSERT INTO perf_db (solver, config, params) VALUES (?, ?, ?)");
  std::int64_t id = 0;
  for (const auto& [key, record] : db) {
    if (!sqlite_can_hold(key)) {
      throw InputError{"an SQLite perf-db has no column for the last field of {}; write a text one, .db.txt", key};
    }
    const std::vector<std::string_view> fields = split(key, 'x');
    // The columns' types turn the digits into numbers.
    std::vector<sqlite::Cell> cells{++id};
    cells.insert(cells.end(), fields.begin(), fields.end());
    add_config.run(cells);
    for (const PerfItem& item : record) add_item.run({item.solver, id, item.config});
  }
  database.execute("COMMIT");
}

}  // namespace tunefarm::miopen
