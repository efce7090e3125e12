#pragma once

#include "coordinator/store/campaigns.h"

// What later campaigns find out about the records that were current when they started.
namespace tunefarm::store {

// A current record of one of the campaign's solvers, also under a former id.
struct DueRecord {
  RecordId record{};
  std::string config;
  CampaignSolver solver;  // The campaign's version.
};
std::vector<DueRecord> records_due(sql::Transaction& tx, FinalsId finals);

// An `obstacle` says why the campaign's version cannot run the record's config. The record is then broken.
void add_recheck(sql::Transaction& tx, FinalsId finals, const DueRecord& due,
                 const std::optional<std::string>& obstacle);

// Marks as broken the records whose config the trial rejected. A timeout may only show a tight limit, so it counts only
// in a revalidation. A worker's memory limit never counts.
void note_rejection(sql::Transaction& tx, SearchId search, TrialId trial);

// The configs that a search tries before any other: its default, then those of the records that it rechecks.
std::vector<std::string> first_configs(sql::Transaction& tx, SearchId search);

struct Recheck {
  std::string problem;
  std::string solver;
  TargetId target{};
  std::string config;
  Millis old_time{};
  bool same_timing_mode = true;
  std::optional<Millis> new_time;         // From the campaign's finals.
  std::optional<std::string> breakage;    // The obstacle, or the fault.
  std::optional<TrialId> trial;           // That rejected it.
  std::optional<std::string> new_config;  // Of the record that the campaign made.
};
std::vector<Recheck> get_rechecks(sql::Transaction& tx, CampaignId campaign);

// The records that broke and that nothing has replaced.
std::int64_t count_withdrawn_records(sql::Transaction& tx);
std::int64_t count_stale_current_records(sql::Transaction& tx, std::int64_t most);

}  // namespace tunefarm::store
