#include "miopen/files/files.h"

#include "common/base/text.h"
#include "miopen/files/formats.h"
#include "miopen/files/items.h"
#include "miopen/files/storage.h"

namespace tunefarm::miopen {
namespace {

FileName find_db_name_of(const fs::path& path) {
  FileName name = file_name_of(path);
  if (name.format == Format::find_text) return name;
  throw InputError{"{}: a find-db's name ends in .fdb.txt or .ufdb.txt", path.string()};
}

FileName perf_db_name_of(const fs::path& path) {
  FileName name = file_name_of(path);
  if (!is_perf_db(name.format)) throw InputError{"{}: a perf-db's name ends in .db.txt or .db", path.string()};
  if (name.batch_norm && name.format != Format::perf_text) {
    throw InputError{"{}: a batch-norm perf-db is read and written only as text, .db.txt", path.string()};
  }
  return name;
}

PerfDb read_perf_as(const fs::path& path, const FileName& name, const ReportFlaw& report) {
  if (name.format == Format::perf_text) return read_perf_text(path, name, report);
  return (name.format == Format::perf_sqlite ? read_perf_sqlite : read_perf_legacy)(path, name, report);
}

void check_writable(const PerfDb& db) {
  for (const auto& [key, record] : db) {
    if (!is_plain_word(key)) throw InputError{"a perf-db cannot hold the key '{}'", shorten(key, 160)};
    for (const PerfItem& item : record) {
      if (is_plain_word(item.solver) && is_plain_config(item.config)) continue;
      throw InputError{"a perf-db cannot hold the config '{}' of '{}'", shorten(item.config, 160),
                       shorten(item.solver, 120)};
    }
  }
}

// Compares the table that was read back with the one that was written. With unread lines in the file, it may have extra
// items: a line that was once a duplicate is now read if the table has lost its key.
template <class Item>
bool is_as_written(Table<Item> read, const Table<Item>& written, const UnreadSet& rest) {
  if (!rest.empty()) {
    remove_items(read, [&](const auto& key, const Item& item) { return !find_item(written, key, item.solver); });
  }
  return read == written;
}

}  // namespace

FindDb read_find_db(const fs::path& path, const ReportFlaw& report) {
  return read_find_text(path, find_db_name_of(path), report);
}

PerfDb read_perf_db(const fs::path& path, const ReportFlaw& report) {
  return read_perf_as(path, perf_db_name_of(path), report);
}

void write_find_db(const FindDb& db, const fs::path& path, const UnreadSet& rest) {
  const FileName name = find_db_name_of(path);
  write_checked(
      path, name, [&](const fs::path& plain) { write_find_text(db, rest, plain); },
      [&](const fs::path& draft) { return is_as_written(read_find_text(draft, name, ignore_flaw), db, rest); });
}

void write_perf_db(const PerfDb& db, const fs::path& path, const UnreadSet& rest) {
  const FileName name = perf_db_name_of(path);
  if (name.format == Format::perf_legacy) {
    throw InputError{"{}: legacy perf-dbs are only read; name one that ends in .db.txt or .db", path.string()};
  }
  check_writable(db);
  const auto write = name.format == Format::perf_text ? write_perf_text : write_perf_sqlite;
  write_checked(
      path, name, [&](const fs::path& plain) { write(db, rest, plain); },
      [&](const fs::path& draft) { return is_as_written(read_perf_as(draft, name, ignore_flaw), db, rest); });
}

}  // namespace tunefarm::miopen
