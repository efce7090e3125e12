#pragma once

#include "common/domain/ids.h"
#include "coordinator/store/sql.h"
#include "spec/campaign/campaign.h"

namespace tunefarm::store {

enum class CampaignState { running, paused, done, failed, cancelled };
constexpr auto enum_names(CampaignState /*tag*/) { return names("running", "paused", "done", "failed", "cancelled"); }

constexpr bool has_ended(CampaignState state) {
  return state != CampaignState::running && state != CampaignState::paused;
}

CampaignId add_campaign(sql::Transaction& tx, const Campaign& campaign, const std::optional<Hash>& fingerprint = {});

// The latest campaign with this fingerprint, if it has not ended. With `may_be_done`, a finished one also counts,
// unless:
//  - a later campaign exists, since other commands read the latest by default;
//  - its code was pruned;
//  - it is a revalidation, since whoever repeats one wants new measurements;
//  - a worker's memory limit, which may since have been raised, rejected a config.
std::optional<CampaignId> find_resumable_campaign(sql::Transaction& tx, const Hash& fingerprint, bool may_be_done);
// The same for a campaign that a cluster serves, which is found only until it ends.
std::optional<CampaignId> find_requested_campaign(sql::Transaction& tx, const Hash& request);
void set_request_hash(sql::Transaction& tx, CampaignId campaign, const Hash& request);

// For a campaign that is resumed: its solver versions count as the latest again, and it is no longer paused.
void resubmit(sql::Transaction& tx, CampaignId campaign);
// If it is running and has a deadline, it counts as submitted now.
void restart_deadline(sql::Transaction& tx, CampaignId campaign);

// By number, or the latest with this name, or the latest that is no comparison. Throws InputError if there is none.
CampaignId find_campaign(sql::Transaction& tx, const std::optional<std::string>& name_or_number);

CampaignSettings get_settings(sql::Transaction& tx, CampaignId campaign);

// Confines a call to one campaign. If it is empty, the calls that find work skip the campaigns of `tunefarm run`, so
// that an interrupted run does not take a cluster's time.
using Only = std::optional<CampaignId>;

struct AwaitedTarget {
  CampaignId campaign{};
  std::string pattern;
  bool compile_only = false;
};
std::vector<AwaitedTarget> awaited_targets(sql::Transaction& tx, Only only);
void bind_targets(sql::Transaction& tx, const AwaitedTarget& awaited, const std::vector<TargetId>& targets);

// The next problems of one campaign that have no searches yet on one of its targets.
struct Unplanned {
  struct Entry {
    ProblemId id{};
    std::string key;
  };
  CampaignId campaign{};
  TargetId target{};
  std::vector<Entry> problems;
};
std::optional<Unplanned> next_unplanned(sql::Transaction& tx, Only only, int most);
void mark_planned(sql::Transaction& tx, const Unplanned& batch);

struct CampaignSolver {
  SolverVersionId id{};
  Hash bundle;
};
std::vector<CampaignSolver> campaign_solvers(sql::Transaction& tx, CampaignId campaign);

// Ends it as failed, with its jobs.
void give_up_campaign(sql::Transaction& tx, CampaignId campaign);

struct EndedCampaign {
  CampaignId id{};
  std::string name;
  CampaignState state{};
};
// Ends the campaigns that have nothing left to do. One fails if a search did, if a job was set aside, or if no solver
// applied to any problem.
std::vector<EndedCampaign> end_finished_campaigns(sql::Transaction& tx);

}  // namespace tunefarm::store
