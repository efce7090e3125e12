#include "coordinator/store/rechecks.h"

namespace tunefarm::store {
namespace {

// Without OFFSET 0 the planner may start from the lineage, which most records share.
constexpr auto records_due_sql = R"(
  SELECT DISTINCT ON (r.id) r.id, r.config, v.id, v.bundle_hash
  FROM finals f JOIN problem p ON p.id = f.problem_id JOIN campaign_solver listed USING (campaign_id)
       JOIN solver_version v ON v.id = listed.solver_version_id AND v.primitive = p.primitive,
       LATERAL (SELECT * FROM current_record WHERE (problem_id, target_id) = (f.problem_id, f.target_id) OFFSET 0) r
  WHERE f.id = $1 AND (r.solver = v.solver OR r.solver = ANY(v.former_ids)) AND r.lineage = v.lineage
  ORDER BY r.id, r.solver <> v.solver)";

constexpr auto add_recheck_sql = R"(
  INSERT INTO recheck (finals_id, record_id, solver_version_id, obstacle) VALUES ($1, $2, $3, $4))";

constexpr auto note_rejection_sql = R"(
  UPDATE recheck k SET trial_id = t.id
  FROM search s JOIN finals f ON f.id = s.finals_id JOIN campaign c ON c.id = f.campaign_id, trial t, record r
  WHERE s.id = $1 AND t.id = $2 AND (k.finals_id, k.solver_version_id) = (s.finals_id, s.solver_version_id)
    AND r.id = k.record_id AND r.config = t.config AND (c.revalidate OR t.status NOT IN ('timed_out', 'compile_timed_out'))
    AND t.status <> 'over_memory_limit'
    AND NOT EXISTS (SELECT FROM trial earlier WHERE earlier.id = k.trial_id AND earlier.voided_at IS NULL))";

constexpr auto first_configs_sql = R"(
  SELECT default_config, 0 FROM search WHERE id = $1 AND default_config IS NOT NULL
  UNION ALL
  SELECT r.config, r.id FROM search s JOIN recheck k USING (finals_id, solver_version_id) JOIN record r ON r.id = k.record_id
  WHERE s.id = $1 AND k.obstacle IS NULL ORDER BY 2)";

constexpr auto rechecks_sql = R"(
  SELECT p.key, r.solver, f.target_id, r.config, r.time_ms,
         coalesce(old.timing_mode = c.timing_mode, true) OR (SELECT backend = ANY($2) FROM target WHERE id = f.target_id),
         (SELECT time_ms FROM search_trial
          WHERE for_search_id = s.id AND config = r.config AND purpose = 'final' ORDER BY id DESC LIMIT 1),
         b.reason, b.trial_id, (SELECT config FROM standing_record WHERE search_id = s.id ORDER BY id DESC LIMIT 1)
  FROM recheck k JOIN finals f ON f.id = k.finals_id JOIN campaign c ON c.id = f.campaign_id
       JOIN problem p ON p.id = f.problem_id JOIN record r ON r.id = k.record_id LEFT JOIN trial old ON old.id = r.trial_id
       LEFT JOIN search s ON (s.finals_id, s.solver_version_id) = (k.finals_id, k.solver_version_id)
       LEFT JOIN breakage b ON (b.finals_id, b.record_id) = (k.finals_id, k.record_id)
  WHERE f.campaign_id = $1 ORDER BY f.target_id, f.id, r.solver)";

constexpr auto withdrawn_sql = R"(
  SELECT count(*) FROM newest_record WHERE id IN (SELECT record_id FROM broken_record))";

// Whether a record is current is costly to ask, so those that a fresh one has plainly replaced are ruled out first.
constexpr auto stale_count_sql = R"(
  WITH suspect AS MATERIALIZED (
    SELECT r.id FROM stale_record JOIN record_version r ON r.id = record_id WHERE NOT EXISTS (
      SELECT FROM record_version later
      WHERE (later.problem_id, later.target_id, later.solver) = (r.problem_id, r.target_id, r.solver) AND later.id > r.id
        AND later.voided_at IS NULL AND later.verification <> 'none' AND later.change IS NULL
        AND later.lineage = r.lineage))
  SELECT count(*) FROM (SELECT FROM suspect s WHERE (SELECT true FROM current_record WHERE id = s.id) LIMIT $1) found)";

}  // namespace

std::vector<DueRecord> records_due(sql::Transaction& tx, FinalsId finals) {
  std::vector<DueRecord> records;
  for (sql::Row& row : tx.run(records_due_sql, finals)) {
    DueRecord& due = records.emplace_back();
    row.read(due.record, due.config, due.solver.id, due.solver.bundle);
  }
  return records;
}

void add_recheck(sql::Transaction& tx, FinalsId finals, const DueRecord& due,
                 const std::optional<std::string>& obstacle) {
  tx.run(add_recheck_sql, finals, due.record, due.solver.id, obstacle);
}

void note_rejection(sql::Transaction& tx, SearchId search, TrialId trial) { tx.run(note_rejection_sql, search, trial); }

std::vector<std::string> first_configs(sql::Transaction& tx, SearchId search) {
  return tx.values<std::string>(first_configs_sql, search);
}

std::vector<Recheck> get_rechecks(sql::Transaction& tx, CampaignId campaign) {
  return tx.run(rechecks_sql, campaign, backends_where(&BackendTraits::is_library))
      .as(&Recheck::problem, &Recheck::solver, &Recheck::target, &Recheck::config, &Recheck::old_time,
          &Recheck::same_timing_mode, &Recheck::new_time, &Recheck::breakage, &Recheck::trial, &Recheck::new_config);
}

std::int64_t count_withdrawn_records(sql::Transaction& tx) { return tx.one<std::int64_t>(withdrawn_sql); }

std::int64_t count_stale_current_records(sql::Transaction& tx, std::int64_t most) {
  return tx.one<std::int64_t>(stale_count_sql, most);
}

}  // namespace tunefarm::store
