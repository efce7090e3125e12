#include "coordinator/store/past_records.h"

namespace tunefarm::store {
namespace {

constexpr auto past_miopen_records_sql = R"(
  SELECT r.target_id, p.key, r.solver, nullif(r.config, ''), r.time_ms, c.compiler,
         r.voided_at IS NOT NULL OR r.id IN (SELECT record_id FROM broken_record)
  FROM record r JOIN target t ON t.id = r.target_id JOIN problem p ON p.id = r.problem_id
       JOIN toolchain c ON c.id = r.toolchain_id
  WHERE t.backend = ANY($1) ORDER BY r.id)";

}  // namespace

std::map<TargetId, std::vector<miopen::PastRecord>> get_past_miopen_records(sql::Transaction& tx) {
  std::map<TargetId, std::vector<miopen::PastRecord>> records;
  for (sql::Row& row : tx.run(past_miopen_records_sql, backends_where(&BackendTraits::is_library))) {
    miopen::PastRecord& past = records[row.next<TargetId>()].emplace_back();
    miopen::Entry& entry = past.measurement.entry;
    Millis time{};
    row.read(entry.problem, entry.solver, entry.config, time, past.measurement.version, past.withdrawn);
    entry.found = miopen::Entry::Found{miopen::to_six_digits(time)};
    entry.origin = Origin::measured;
  }
  return records;
}

}  // namespace tunefarm::store
