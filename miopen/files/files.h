#pragma once

#include "miopen/files/flaw.h"
#include "miopen/files/tables.h"

// Reading and writing find-dbs and perf-dbs. The format and the compression follow the file's name.
namespace tunefarm::miopen {

// These throw InputError for a file that cannot be read as a whole. A record or item that is malformed, repeated or has
// a bad algorithm is reported and skipped. An impossible time is reported and kept, and so is a key that we cannot
// interpret (conv_keys.h). To write the contents again, read them through rewrite.h.
FindDb read_find_db(const fs::path& path, const ReportFlaw& report);
PerfDb read_perf_db(const fs::path& path, const ReportFlaw& report);

// Whether a time can be a measurement: above 0, and at most an hour.
bool is_possible_time(Millis time);

// The file is read back and compared before it is put in place, and equal tables give equal bytes. These throw
// InputError for what the format cannot hold.
void write_find_db(const FindDb& db, const fs::path& path, const UnreadSet& rest = {});
void write_perf_db(const PerfDb& db, const fs::path& path, const UnreadSet& rest = {});

}  // namespace tunefarm::miopen
