#pragma once

#include <tuple>

#include "common/base/files.h"
#include "sysdb/contents.h"
#include "sysdb/cursor.h"

// A system DB whose long lists are not held in memory.
namespace tunefarm {

// What must be known of all of a DB's records before any is merged or written.
struct RecordSummary {
  struct Version {
    std::string last_measured_at;
    std::set<std::string> projects;
  };

  std::int64_t count = 0;
  std::map<Hash, Version> versions;                         // By bundle.
  std::map<std::string, std::set<std::string>> toolchains;  // Each compiler's runtimes.

  void add(const Record& record);
};

RecordSummary summary_of(const std::vector<Record>& records);

using CompressedObject = decltype(SystemDb::objects)::value_type;

inline auto record_order(const Record& record) { return std::tie(record.problem, record.solver); }

struct StreamedDb {
  SystemDb outline;  // All but the records, builds and objects.
  RecordSummary summary;
  RowSource<Record> records;            // By problem and solver.
  RowSource<Build> builds;              // By key.
  RowSource<CompressedObject> objects;  // By hash.
};

// `db` must outlive the result. Throws Error if it has two records for one problem and solver.
StreamedDb stream_of(const SystemDb& db);

SystemDb contents_of(const StreamedDb& db);

// Checks the whole file first, as read_native does, and shows each record to `visit` on the way.
StreamedDb stream_native(const fs::path& path, const std::function<void(const Record&)>& visit = {});

// As for a SystemDb (native.h).
void write_native(const StreamedDb& db, const fs::path& path);

}  // namespace tunefarm
