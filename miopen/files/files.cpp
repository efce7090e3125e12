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

// Whether `scan` gives the table's items, in the order in which they were written. With unread lines in the file it may
// give more, since a line that was once a duplicate is now read, but none may come so early that it hides one of ours.
template <class Item, class Scan>
bool is_as_written(const Scan& scan, const fs::path& draft, const FileName& name, const Table<Item>& written,
                   const UnreadSet& rest) {
  auto record = written.begin();
  std::size_t at = 0;
  bool is_sound = true;
  scan(draft, name, [&](std::string_view key, const Item& item) {
    const Item* const due = record != written.end() && at < record->second.size() ? &record->second[at] : nullptr;
    if (due == nullptr || key != record->first || item != *due) {
      const bool is_late = due == nullptr || std::tie(key, item.solver) < std::tie(record->first, due->solver);
      is_sound = is_sound && is_late && !rest.empty();
    } else if (++at == record->second.size()) {
      ++record;
      at = 0;
    }
  });
  return is_sound && record == written.end();
}

}  // namespace

FindDb read_find_db(const fs::path& path, const ReportFlaw& report) {
  return read_find_text(path, find_db_name_of(path), report);
}

PerfDb read_perf_db(const fs::path& path, const ReportFlaw& report) {
  const FileName name = perf_db_name_of(path);
  if (name.format == Format::perf_text) return read_perf_text(path, name, report);
  return (name.format == Format::perf_sqlite ? read_perf_sqlite : read_perf_legacy)(path, name, report);
}

void write_find_db(const FindDb& db, const fs::path& path, const UnreadSet& rest) {
  const FileName name = find_db_name_of(path);
  write_checked(
      path, name, [&](const fs::path& plain) { write_find_text(db, rest, plain); },
      [&](const fs::path& draft) { return is_as_written(scan_find_text, draft, name, db, rest); });
}

void write_perf_db(const PerfDb& db, const fs::path& path, const UnreadSet& rest) {
  const FileName name = perf_db_name_of(path);
  if (name.format == Format::perf_legacy) {
    throw InputError{"{}: legacy perf-dbs are only read; name one that ends in .db.txt or .db", path.string()};
  }
  check_writable(db);
  const auto write = name.format == Format::perf_text ? write_perf_text : write_perf_sqlite;
  const auto scan = name.format == Format::perf_text ? scan_perf_text : scan_perf_sqlite;
  write_checked(
      path, name, [&](const fs::path& plain) { write(db, rest, plain); },
      [&](const fs::path& draft) { return is_as_written(scan, draft, name, db, rest); });
}

}  // namespace tunefarm::miopen
