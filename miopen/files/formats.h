#pragma once

#include "miopen/files/flaw.h"
#include "miopen/files/names.h"
#include "miopen/files/tables.h"

// The readers and writers behind files.h, which has their contract. The text formats have one record a line, as
// KEY=ID:VALUES;ID:VALUES.
namespace tunefarm::miopen {

FindDb read_find_text(const fs::path& path, const FileName& name, const ReportFlaw& report);
PerfDb read_perf_text(const fs::path& path, const FileName& name, const ReportFlaw& report);
PerfDb read_perf_legacy(const fs::path& path, const FileName& name, const ReportFlaw& report);

// These give the items in the file's order, repeats included, and hold none. Flaws are passed over.
template <class Item>
using VisitItem = std::function<void(std::string_view key, const Item&)>;
void scan_find_text(const fs::path& path, const FileName& name, const VisitItem<FindItem>& visit);
void scan_perf_text(const fs::path& path, const FileName& name, const VisitItem<PerfItem>& visit);
void scan_perf_sqlite(const fs::path& path, const FileName& name, const VisitItem<PerfItem>& visit);

// A value, or an item's text. The formats have no way to quote.
bool text_can_hold(std::string_view text);
bool text_can_hold(const Unread& unread);

// The writers do not compress.
void write_find_text(const FindDb& db, const UnreadSet& rest, const fs::path& path);
void write_perf_text(const PerfDb& db, const UnreadSet& rest, const fs::path& path);

PerfDb read_perf_sqlite(const fs::path& path, const FileName& name, const ReportFlaw& report);

// Whether the tables have a column for each field of a perf key. They have none for TF32.
bool sqlite_can_hold(std::string_view key);
// Only an item, of a solver that `db` does not have for its key.
bool sqlite_can_hold(const Unread& unread, const PerfDb& db);

void write_perf_sqlite(const PerfDb& db, const UnreadSet& rest, const fs::path& path);

}  // namespace tunefarm::miopen
