#pragma once

#include "coordinator/store/searches.h"

namespace tunefarm::store {

struct Progress {
  CampaignId id{};
  std::string name;
  CampaignState state{};
  bool compile_only = false;
  std::string waiting_for;  // Target patterns, joined by spaces.
  std::int64_t problems = 0;
  std::int64_t problems_without_solver = 0;  // Once for each target.
  std::int64_t finals_pending = 0;
  std::int64_t searches = 0;
  std::int64_t searches_done = 0;
  std::int64_t searches_failed = 0;
  std::int64_t passed = 0;
  std::int64_t rejected = 0;
  std::optional<std::int64_t> planned;  // Nothing while a search does not know its size, or is yet to be made.
  std::string early_stops;              // Such as "3 converged, 1 behind".
  Millis spent{};
  bool may_stop_early = false;  // So `planned` is only an upper bound.
  bool is_local = false;        // It is served only by the command that made it.
  bool is_pruned = false;
  bool has_coordinator = true;
  std::optional<Millis> budget;
  std::optional<Millis> deadline;
  Millis age{};
  std::string submitted_at;  // In ISO 8601, as is the next.
  std::optional<std::string> ended_at;
  std::optional<std::string> failure;  // Why its state is `failed`.

  // Bound targets with work that no live worker can do: "for gfx90a", perhaps with what a worker must have.
  std::vector<std::string> unserved;

  // What the campaign is waiting for, in words. Empty if nothing.
  [[nodiscard]] std::string awaited() const;
  // By whichever of its configs, its budget and its deadline is nearest to its end; if none is known, by searches.
  [[nodiscard]] double share_done() const;

  struct TimeLeft {
    Millis time{};
    bool includes_finals = false;
  };
  // `pace` is the wall time that a config takes. Nothing unless the campaign runs and has a known end.
  [[nodiscard]] std::optional<TimeLeft> time_left(std::optional<Millis> pace) const;
};
Progress get_progress(sql::Transaction& tx, CampaignId campaign);
// Oldest first.
std::vector<Progress> progress_of_each(sql::Transaction& tx, const std::vector<CampaignId>& campaigns);

// Those that have not ended, and the last few, oldest first.
std::vector<CampaignId> recent_campaigns(sql::Transaction& tx);
// Those that had not ended by that Unix time, oldest first.
std::vector<CampaignId> campaigns_since(sql::Transaction& tx, double moment);

// The best config of the search that most recently had a good trial.
struct LatestBest {
  std::string problem;
  std::vector<std::string> params;
  std::string config;
  Millis best{};
  std::optional<Millis> recent_best;  // Among the trials after the one asked for.
  TrialId last_trial{};
};
std::optional<LatestBest> latest_best(sql::Transaction& tx, CampaignId campaign, TrialId after);

// Configs that passed in their search but were rejected in the finals. Progress counts them as passed.
std::int64_t count_rejected_finalists(sql::Transaction& tx, CampaignId campaign);

// A failed search, or a problem that no solver can run.
struct CampaignFailure {
  std::string problem;
  TargetId target{};
  std::optional<std::string> solver;
  std::string reason;
  std::optional<std::string> first_log;  // Of the search's first rejection.
};
// With `most`, failed searches come first.
std::vector<CampaignFailure> campaign_failures(sql::Transaction& tx, CampaignId campaign,
                                               std::optional<std::int64_t> most = std::nullopt);

struct SetAsideJob {
  JobId job{};
  std::string problem;
  TargetId target{};
  std::string work;  // Such as "config 64,2 of RowSum", or "finals".
  std::int64_t failures = 0;
  std::string reason;  // Of the last.
};
std::vector<SetAsideJob> set_aside_jobs(sql::Transaction& tx, CampaignId campaign);

struct LiveWorker {
  std::string name;
  std::string host;
  std::string compiler;
  std::optional<TargetId> target;  // Of its first device.
  std::int64_t devices = 0;
  std::int64_t jobs = 0;
  std::int64_t faults = 0;  // The jobs that it could not do since it last finished one.
};
std::vector<LiveWorker> live_workers(sql::Transaction& tx);

}  // namespace tunefarm::store
