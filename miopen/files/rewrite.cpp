#include "miopen/files/rewrite.h"

#include "common/base/file_batch.h"
#include "common/base/text.h"
#include "miopen/files/files.h"
#include "miopen/files/formats.h"
#include "miopen/files/storage.h"

namespace tunefarm::miopen {
namespace {

std::set<std::string> columns_in(const sqlite::Database& database) {
  std::set<std::string> columns;
  sqlite::Statement rows = database.prepare(R"(
    SELECT t.name || '.' || c.name FROM sqlite_master t, pragma_table_info(t.name) c
    WHERE t.type = 'table' AND t.name NOT GLOB 'sqlite_*')");
  while (rows.next()) columns.insert(rows.text(0));
  return columns;
}

void check_columns(const fs::path& path, const FileName& name) {
  const ScratchFolder scratch;
  const fs::path model = scratch.path() / system_file_name("model", name.format);
  if (name.format == Format::kernels) {
    write_kernel_db(model, [](const VisitKernel& /*add*/) {});
  } else {
    write_perf_db({}, model);
  }
  const std::set<std::string> written = columns_in(sqlite::Database::open_immutable(model));
  PlainFile plain{path, name};
  try {
    for (const std::string& column : columns_in(plain.open_sqlite({}))) {
      if (!written.contains(column)) throw Error{"it has the column {}, which would be lost", shorten(column, 120)};
    }
  } catch (const Error& error) {
    throw InputError{"{}: {}", path.string(), error.what()};
  }
}

// SQLite would apply the old file's log to the new file.
void check_not_in_use(const fs::path& path) {
  for (const char* const ending : {"-wal", "-journal"}) {
    if (!has_contents(fs::weakly_canonical(path).string() + ending)) continue;
    throw InputError{"{}: it has a {} file, so a program has it open or was killed while it had", path.string(),
                     ending};
  }
}

}  // namespace

Tables read_for_rewrite(const fs::path& path, const ReportFlaw& report) {
  std::map<std::int64_t, std::vector<Unread>> by_line;
  bool any_record = false;
  std::string first_fault;
  const auto gather = [&](const Flaw& flaw) {
    report(flaw);
    if (!flaw.unread) return;
    if (by_line.empty()) first_fault = flaw.describe();
    const bool is_line = flaw.unread->form == Unread::Form::line;
    if (is_line) by_line[flaw.line].clear();
    by_line[flaw.line].push_back(*flaw.unread);
    if (!is_line || flaw.kind == Flaw::Kind::unknown_key) {
      any_record = any_record || flaw.unread->text.find(':') != std::string::npos;
    }
  };
  Tables tables;
  const bool is_find = file_name_of(path).format == Format::find_text;
  if (is_find) {
    tables.find = read_find_db(path, gather);
  } else {
    tables.perf = read_perf_db(path, gather);
  }
  if (!by_line.empty() && !any_record && tables.find.empty() && tables.perf.empty()) {
    throw InputError{"{}: no record in it could be read. The first fault is {}", path.string(), first_fault};
  }
  for (const auto& [line, all] : by_line)
    (is_find ? tables.find_unread : tables.perf_unread).insert(all.begin(), all.end());
  return tables;
}

void rewrite_file(const Tables& tables, const fs::path& path) {
  if (file_name_of(path).format == Format::find_text) return write_find_db(tables.find, path, tables.find_unread);
  write_perf_db(tables.perf, path, tables.perf_unread);
}

void read_kernels_for_rewrite(const fs::path& path, const ReportFlaw& report, const VisitKernel& visit,
                              std::vector<Kernel>& damaged) {
  const auto refuse_duplicate = [&](const Flaw& flaw) {
    if (flaw.kind != Flaw::Kind::duplicate) return report(flaw);
    throw InputError{"{}, and a kernel db holds only one; `tunefarm db check --fix` drops it", flaw.describe()};
  };
  read_kernel_db(path, refuse_duplicate, visit, [&](const Kernel& kernel) { damaged.push_back(kernel); });
}

bool needs_merge(const fs::path& output) {
  const FileName name = file_name_of(output);
  if (name.format != Format::perf_sqlite && name.format != Format::kernels) return has_contents(output);
  return reading_existing_output([&] {
    check_not_in_use(output);
    if (!has_contents(output)) return false;
    check_columns(output, name);
    return true;
  });
}

std::optional<Tables> read_output(const fs::path& output, const ReportFlaw& report) {
  if (!needs_merge(output)) return std::nullopt;
  return reading_existing_output([&] { return read_for_rewrite(output, report); });
}

Tables tables_for_format(Format format, Tables tables) {
  const auto is_left = [&](bool in_text, bool in_sqlite) {
    return format == Format::perf_text ? !in_text && in_sqlite : !in_sqlite && in_text;
  };
  std::erase_if(tables.perf_unread, [&](const Unread& unread) {
    return is_left(text_can_hold(unread), sqlite_can_hold(unread, tables.perf));
  });
  remove_items(tables.perf, [&](const std::string& key, const PerfItem& item) {
    return is_left(text_can_hold(item.config), sqlite_can_hold(key));
  });
  return tables;
}

}  // namespace tunefarm::miopen
