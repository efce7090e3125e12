#pragma once

#include <map>

#include "coordinator/store/campaigns.h"

// What the farm is doing now. No call reads more than the newest 20,000 trials.
namespace tunefarm::store::reading {

// A part of a long list.
struct Slice {
  std::int64_t offset = 0;
  std::int64_t limit = 0;
};

// From then on the transaction sees one moment of the store, cannot write, and gives up on a slow statement.
void begin_reading(sql::Transaction& tx, std::optional<Millis> statement_timeout);

// The store's, such as "2025-03-01 14:05:09 UTC".
std::string time_now(sql::Transaction& tx);

std::int64_t count_campaigns(sql::Transaction& tx);
bool has_campaign(sql::Transaction& tx, CampaignId campaign);

// Those that have not ended come first, and then the newest.
std::vector<CampaignId> list_campaigns(sql::Transaction& tx, Slice slice);

// The wall time that a config has taken over the last five minutes or since a pause, for each campaign that has had
// enough to tell.
std::map<CampaignId, Millis> paces(sql::Transaction& tx);

enum class Health { quarantined, straggling, working, idle, gone };
constexpr auto enum_names(Health /*tag*/) { return names("quarantined", "straggling", "working", "idle", "gone"); }

struct WorkerActivity {
  WorkerId id{};
  std::string name;
  std::string host;
  std::string compiler;
  Health health{};
  std::optional<std::string> quarantine;  // Its reason.
  std::optional<TargetId> target;         // Of its first device.
  std::int64_t devices = 0;
  std::string device_uids;  // Joined by spaces.
  std::int64_t jobs = 0;
  std::optional<FinalsId> finals;  // Of its oldest job.
  std::optional<std::string> problem;
  // The share of the last five minutes that its devices spent on trials. Nothing if it has none, or is gone.
  std::optional<double> use;
  std::optional<Millis> time_left;
  std::optional<Millis> gone_for;
};
// Those that are alive, quarantined, or went within the last hour, in the order of Health.
std::vector<WorkerActivity> worker_activity(sql::Transaction& tx);

struct QueueDepth {
  std::int64_t queued = 0;
  std::int64_t leased = 0;
  std::int64_t set_aside = 0;
};
QueueDepth queue_depth(sql::Transaction& tx);

}  // namespace tunefarm::store::reading
