#include "sysdb/streamed.h"

#include <algorithm>

namespace tunefarm {
namespace {

template <class Row>
std::vector<const Row*> addresses_of(const std::vector<Row>& rows) {
  std::vector<const Row*> addresses;
  addresses.reserve(rows.size());
  for (const auto& row : rows) addresses.push_back(&row);
  return addresses;
}

template <class Row>
RowSource<Row> source_of(std::vector<const Row*> rows) {
  return [rows = std::move(rows)]() -> Cursor<Row> {
    return [&rows, next = rows.begin()]() mutable { return next == rows.end() ? nullptr : *next++; };
  };
}

}  // namespace

void RecordSummary::add(const Record& record) {
  ++count;
  Version& version = versions[record.solver_bundle];
  if (record.measured_at > version.last_measured_at) version.last_measured_at = record.measured_at;
  if (record.project) version.projects.insert(*record.project);
  toolchains[record.toolchain.compiler].insert(record.toolchain.runtime);
}

RecordSummary summary_of(const std::vector<Record>& records) {
  RecordSummary summary;
  for (const Record& record : records) summary.add(record);
  return summary;
}

StreamedDb stream_of(const SystemDb& db) {
  const auto order = [](const Record* record) { return record_order(*record); };
  std::vector<const Record*> records = addresses_of(db.records);
  std::ranges::sort(records, {}, order);
  if (const auto twice = std::ranges::adjacent_find(records, {}, order); twice != records.end()) {
    throw Error{"{} has two records for {}", (*twice)->solver, (*twice)->problem};
  }
  std::vector<const Build*> builds = addresses_of(db.builds);
  std::ranges::stable_sort(builds, {}, &Build::key);
  builds.erase(std::ranges::unique(builds, {}, &Build::key).begin(), builds.end());
  return {
      {.target = db.target, .solvers = db.solvers, .models = db.models, .rejected = db.rejected, .probed = db.probed},
      summary_of(db.records),
      source_of(std::move(records)),
      source_of(std::move(builds)),
      rows_in(db.objects)};
}

SystemDb contents_of(const StreamedDb& db) {
  SystemDb all = db.outline;
  all.records.reserve(db.summary.count);
  for_each_row(db.records, [&](const Record& record) { all.records.push_back(record); });
  for_each_row(db.builds, [&](const Build& build) { all.builds.push_back(build); });
  for_each_row(db.objects, [&](const CompressedObject& object) { all.objects.insert(all.objects.end(), object); });
  return all;
}

}  // namespace tunefarm
