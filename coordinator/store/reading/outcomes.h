#pragma once

#include <map>

#include "coordinator/store/searches.h"

// How one problem's searches went.
namespace tunefarm::store::reading {

struct SearchOutcome {
  struct Confirmed {
    std::string config;
    Millis time{};
    std::optional<Millis> default_time;
    std::optional<double> speed_up_margin;
    std::int64_t workspace_bytes = 0;
    Verification verification{};
    TrialId trial{};
  };

  SearchId id{};
  std::string solver;
  std::vector<std::string> params;
  SearchState state{};
  std::optional<Stop> stop;
  std::optional<std::string> failure;
  std::optional<std::string> default_config;
  std::optional<SpaceSize> space;
  std::int64_t passed = 0;
  std::int64_t rejected = 0;
  Millis spent{};
  std::optional<Millis> best_so_far;  // Across devices.
  std::optional<Confirmed> record;
};

struct ProblemOutcome {
  FinalsId finals{};
  CampaignId campaign{};
  std::string campaign_name;
  bool is_live = false;  // Its campaign has not ended, and its finals are yet to be held.
  std::string problem;
  TargetId target{};
  std::int64_t weight = 1;
  std::optional<std::string> why_no_solver;
  std::string over_workspace;           // Solvers, joined by commas.
  std::vector<SearchOutcome> searches;  // The fastest record first, and those with none last.
};
std::optional<ProblemOutcome> find_outcome(sql::Transaction& tx, FinalsId finals);
std::optional<FinalsId> finals_of(sql::Transaction& tx, SearchId search);

std::vector<std::string> solvers_of(sql::Transaction& tx, std::string_view algorithm);

// The names of the values in these searches' configs.
std::map<SearchId, std::vector<std::string>> param_names(sql::Transaction& tx, const std::vector<SearchId>& searches);

struct TriedConfig {
  TrialId trial{};
  std::string config;
  std::optional<Millis> time;  // Nothing if it was rejected.
};
// The first `most` configs that the search tried or reused, in that order. Anchors and finals are left out.
std::vector<TriedConfig> tried_configs(sql::Transaction& tx, SearchId search, std::int64_t most);

}  // namespace tunefarm::store::reading
