#include <fmt/ranges.h>

#include "common/base/text.h"
#include "miopen/files/formats.h"
#include "miopen/files/items.h"
#include "miopen/files/storage.h"
#include "spec/problem/conv_keys.h"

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

void report_if_unknown(const ReadPosition& place) {
  try {
    from_perf_key(place.key);
  } catch (const InputError& error) {
    place.flaw(Flaw::Kind::unknown_key, error.what());
  }
}

// A column of integers gives back only their usual spelling.
bool is_plain_integer(std::string_view text) {
  const auto number = parse_number<std::int64_t>(text);
  return number && std::to_string(*number) == text;
}

// Gives each row whose key and item can be read.
void for_each_perf_row(const fs::path& path, const FileName& name, const ReportFlaw& report,
                       const std::function<void(const ReadPosition&, const PerfItem&)>& visit) {
  PlainFile plain{path, name};
  try {
    const sqlite::Database database = plain.open_sqlite({"config", "perf_db"});
    std::optional<std::string> sound_key;  // A key's rows usually stand together, so it is checked once.
    for (sqlite::Statement rows = database.prepare(perf_rows_sql()); rows.next();) {
      const std::string key = rows.is_null(1) ? "" : rows.text(1);
      const ReadPosition place{report, path, rows.integer(0), key};
      const std::string solver = rows.text(2);
      const std::string config = rows.text(3);
      if (key != sound_key && !(is_plain_word(key) && sqlite_can_hold(key))) {
        place.skip_item(Flaw::Kind::malformed,
                        key.empty() ? "the table config has no complete row for this entry"
                                    : fmt::format("'{}' is not a key", shorten(key, 160)),
                        fmt::format("{}:{}", solver, config));
        continue;
      }
      sound_key = key;
      if (const auto item = read_perf_item(solver, config, place)) visit(place, *item);
    }
  } catch (const Error& error) {
    throw InputError{"{}: it cannot be read as an SQLite perf-db: {}", path.string(), error.what()};
  }
}

}  // namespace

PerfDb read_perf_sqlite(const fs::path& path, const FileName& name, const ReportFlaw& report) {
  PerfDb db;
  for_each_perf_row(path, name, report, [&](const ReadPosition& place, const PerfItem& item) {
    const auto [record, is_new] = db.try_emplace(std::string{place.key});
    if (is_new) report_if_unknown(place);
    add_first_item(record->second, item, item.solver, item.config, place);
  });
  return db;
}

void scan_perf_sqlite(const fs::path& path, const FileName& name, const VisitItem<PerfItem>& visit) {
  for_each_perf_row(path, name, ignore_flaw,
                    [&](const ReadPosition& place, const PerfItem& item) { visit(place.key, item); });
}

bool sqlite_can_hold(std::string_view key) {
  const std::vector<std::string_view> fields = split(key, 'x');
  return fields.size() == key_column_count &&
         std::ranges::all_of(std::span{fields}.first(number_columns.size()), is_plain_integer);
}

bool sqlite_can_hold(const Unread& unread, const PerfDb& db) {
  const std::size_t colon = unread.text.find(':');
  return unread.form == Unread::Form::item && colon != std::string::npos &&
         (unread.key.empty() || sqlite_can_hold(unread.key)) &&
         find_item(db, unread.key, unread.text.substr(0, colon)) == nullptr;
}

void write_perf_sqlite(const PerfDb& db, const UnreadSet& rest, const fs::path& path) {
  sqlite::Database database = sqlite::Database::create(path);
  database.execute("BEGIN;" + perf_schema_sql());
  sqlite::Statement add_config =
      database.prepare(fmt::format("INSERT INTO config (id, {}, {}) VALUES (?, {})", fmt::join(number_columns, ", "),
                                   fmt::join(text_columns, ", "), fmt::join(std::vector(key_column_count, '?'), ", ")));
  sqlite::Statement add_item = database.prepare("INSERT INTO perf_db (solver, config, params) VALUES (?, ?, ?)");
  std::map<std::string_view, std::int64_t> ids;
  const auto id_of = [&](const std::string& key) {
    const auto [entry, is_new] = ids.try_emplace(key, std::ssize(ids) + 1);
    if (!is_new) return entry->second;
    if (!sqlite_can_hold(key)) {
      throw InputError{"an SQLite perf-db has no columns for the fields of {}; write a text one, .db.txt", key};
    }
    const std::vector<std::string_view> fields = split(key, 'x');
    // The columns' types turn the digits into numbers.
    std::vector<sqlite::Cell> cells{entry->second};
    cells.insert(cells.end(), fields.begin(), fields.end());
    add_config.run(cells);
    return entry->second;
  };
  for (const auto& [key, record] : db) {
    const std::int64_t id = id_of(key);
    for (const PerfItem& item : record) add_item.run({item.solver, id, item.config});
  }
  std::int64_t absent_id = 0;
  for (const Unread& unread : rest) {
    if (!sqlite_can_hold(unread, db)) {
      refuse_unread("an SQLite perf-db", unread, "it has only one config for each perf key and solver");
    }
    const std::string_view item = unread.text;
    const std::size_t colon = item.find(':');
    add_item.run({item.substr(0, colon), unread.key.empty() ? --absent_id : id_of(unread.key), item.substr(colon + 1)});
  }
  database.execute("COMMIT");
}

}  // namespace tunefarm::miopen
