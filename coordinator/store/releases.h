#pragma once

#include <map>

#include "coordinator/store/imports.h"

// Named, immutable sets of records.
namespace tunefarm::store {

// Maps each target to the first of those whose records compete with its own. Only MIOpen's targets share a group,
// when they have the same file names.
using TargetGroups = std::map<TargetId, TargetId>;
TargetGroups target_groups(sql::Transaction& tx);

struct ReleaseRequest {
  std::string name;
  std::optional<ReleaseId> base;
  std::vector<CampaignId> campaigns;  // A later one is the newer.
  bool allow_slower = false;          // The newest record wins, not the fastest.
  bool allow_unverified = false;
};

// What became of the records that a release was offered.
struct ReleaseTally {
  std::int64_t records = 0;     // In the release.
  std::int64_t added = 0;       // From the campaigns, where the base had none.
  std::int64_t replaced = 0;    // The base's, by the campaigns'.
  std::int64_t slower = 0;      // The campaigns' that lost to an older one.
  std::int64_t withdrawn = 0;   // Left out: they broke, were voided, or are of an older version of their solver.
  std::int64_t unverified = 0;  // Left out.
};

// Has one record for each target, problem and solver. MIOpen's targets count as one where its file names do. Throws
// InputError if the name is taken, or if there would be no record.
ReleaseTally add_release(sql::Transaction& tx, const ReleaseRequest& request);

// Throws InputError if there is none.
ReleaseId find_release(sql::Transaction& tx, const std::string& name);

struct ListedRelease {
  std::string name;
  std::optional<std::string> base;
  std::string campaigns;  // Their numbers, joined by spaces.
  std::int64_t records = 0;
  std::string created_at;  // ISO 8601.
};
// Oldest first.
std::vector<ListedRelease> list_releases(sql::Transaction& tx);

struct ReleaseChange {
  struct Side {
    std::optional<std::string> config;
    std::optional<Millis> time;
    std::vector<std::string> params;  // None for an imported record.
  };

  TargetId target{};
  std::string problem;
  std::string solver;
  std::optional<Side> before;
  std::optional<Side> after;
  std::optional<double> speed_up;  // Only within one timing mode. It is 1 for the same code.
  std::optional<double> speed_up_uncertainty;
};
// The records that are in one alone, or differ in config, time or workspace. By target, problem and solver.
std::vector<ReleaseChange> diff_releases(sql::Transaction& tx, ReleaseId before, ReleaseId after);

}  // namespace tunefarm::store
