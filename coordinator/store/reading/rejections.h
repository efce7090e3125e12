#pragma once

#include "coordinator/store/reading/activity.h"

// Rejected trials, reused ones too. These calls read every rejection in their scope.
namespace tunefarm::store::reading {

struct RejectionScope {
  CampaignId campaign{};
  std::optional<SearchId> search;
};

struct RejectionGroup {
  Fault fault{};
  std::string solver;
  std::int64_t trials = 0;
  TrialId first{};
};
// One for each fault and solver, the largest first.
std::vector<RejectionGroup> rejection_groups(sql::Transaction& tx, const RejectionScope& scope);

// Oldest first.
std::vector<TrialId> rejected_trials(sql::Transaction& tx, const RejectionScope& scope, Fault fault, Slice slice);

struct TrialDetails {
  TrialId id{};
  SearchId search{};  // That ran it.
  std::string problem;
  std::string solver;
  std::vector<std::string> params;
  std::string config;
  Purpose purpose{};
  std::optional<Fault> fault;
  std::optional<Millis> time;
  std::string samples_ms;  // Joined by spaces.
  std::string log;
  std::string worker;
  std::string compiler;
  bool is_void = false;
  bool runs_commands = false;  // Its problem has a solver that is a program or has Python.
};
// Those of the trials that exist, oldest first.
std::vector<TrialDetails> trial_details(sql::Transaction& tx, const std::vector<TrialId>& trials);

}  // namespace tunefarm::store::reading
