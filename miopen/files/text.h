#pragma once

#include "miopen/files/flaw.h"
#include "miopen/files/names.h"
#include "miopen/files/tables.h"

// The formats with one record a line: KEY=ID:VALUES;ID:VALUES. files.h has their contract.
namespace tunefarm::miopen {

FindDb read_find_text(const fs::path& path, const FileName& name, const ReportFlaw& report);
PerfDb read_perf_text(const fs::path& path, const FileName& name, const ReportFlaw& report);
PerfDb read_perf_legacy(const fs::path& path, const FileName& name, const ReportFlaw& report);

// A value, or an item's text. The formats have no way to quote.
bool text_can_hold(std::string_view text);
bool text_can_hold(const Unread& unread);

// These write plain files.
void write_find_text(const FindDb& db, const Remainder& rest, const fs::path& path);
void write_perf_text(const PerfDb& db, const Remainder& rest, const fs::path& path);

}  // namespace tunefarm::miopen
