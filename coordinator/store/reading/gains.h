#pragma once

#include "coordinator/store/imports.h"
#include "coordinator/store/searches.h"

// What each problem takes before and after tuning.
namespace tunefarm::store::reading {

// Of one problem on one target. Its two times were taken on that target, in one timing mode.
struct Gain {
  struct Side {
    std::string solver;
    std::optional<std::string> config;
    Millis time{};
    std::optional<SearchId> search;  // Nothing if it was imported.
  };

  TargetId target{};
  std::string problem;
  std::int64_t weight = 1;
  std::optional<FinalsId> finals;  // Only in a campaign.
  FinalsState state = FinalsState::done;
  bool has_failed_search = false;
  std::optional<Side> before;
  std::optional<Side> after;
  std::optional<double> margin;  // Of the ratio of the two times, if it is known.
  // Two releases have the same code, launch and toolchain for it, so its times differ only by the device's state.
  bool is_same_code = false;
};

// `before` is the fastest default, and `after` the fastest record. By target, then in the campaign's order.
std::vector<Gain> campaign_gains(sql::Transaction& tx, CampaignId campaign);

// Each side is its release's fastest record. `before` is left out if its target or timing mode differs from `after`.
// With a `workload`, only that campaign's problems are listed, with its weights. Otherwise a problem has the weight
// that a campaign last gave it, or 1. By target, then by problem.
std::vector<Gain> release_gains(sql::Transaction& tx, ReleaseId before, ReleaseId after, Only workload);

}  // namespace tunefarm::store::reading
