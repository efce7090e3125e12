#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/enums.h"
#include "common/files.h"
#include "common/miopen.h"
#include "common/problem/problem_list.h"
#include "common/racing.h"
#include "common/selection.h"
#include "common/solver/solver.h"
#include "common/trial.h"

namespace tunefarm {

enum class Strategy { exhaustive, random, model };
constexpr auto enum_names(Strategy /*tag*/) { return names("exhaustive", "random", "model"); }

struct CampaignSettings {
  Strategy strategy = Strategy::model;
  std::uint64_t seed = 0;                   // Below 2^63.
  std::optional<std::int64_t> max_configs;  // For each search.
  std::optional<Millis> max_time;           // For each search.
  std::optional<Millis> budget;             // Of workers' time, for the whole campaign.
  std::int64_t priority = 0;                // A higher one is served first.
  bool stop_early = true;             // A model's search ends when it has converged, or is far behind another solver.
  std::optional<Millis> run_timeout;  // For one run of a config; otherwise scaled from the reference's time.
  Millis compile_timeout = std::chrono::minutes{2};
  TimingMode timing_mode = TimingMode::cold;
  Racing racing = Racing::confidence;
  std::optional<std::int64_t> max_workspace;  // In bytes. Solvers that need more are skipped.
  bool find_only = false;                     // Rank the stored and default configs, with no search.
  bool revalidate = false;                    // Report what became of the old records.
  bool compares = false;                      // Made by `compare` or `model`: it proposes nothing and makes no record.
  bool compile_only = false;                  // A campaign file cannot set it.
};

struct Campaign {
  std::string name;
  std::vector<std::shared_ptr<const Solver>> solvers;
  std::vector<WeightedProblem> problems;  // At least one. There may be some that no solver can run.
  std::vector<std::string> targets;       // Patterns; none for whatever the workers offer.
  CampaignSettings settings;
  std::string summary;  // Of the lines that the problems came from.
  // What `miopen` targets run in place of `solvers`. Nothing if the campaign names solvers, and so is not for them.
  std::optional<MiopenChoice> miopen;
};

// An empty list that knows the solvers' primitives.
ProblemList problem_list_for(const std::vector<std::shared_ptr<const Solver>>& solvers,
                             std::optional<std::int64_t> batch);

// Whether one of the patterns asks for MIOpen by name.
bool names_miopen(const std::vector<std::string>& targets);

// Reads a campaign (a .toml file), a T1 file (.json), or a problem list or log, which is tuned with every built-in
// solver. "-" is a list on standard input. Each solver is tried on each problem, so that whatever can be known to be
// wrong is an InputError now, before anything is enqueued.
Campaign load_campaign(const fs::path& input, std::optional<std::int64_t> problem_batch,
                       const Selection& overrides = {});

}  // namespace tunefarm
