#pragma once

#include "client/python_input.h"
#include "miopen/logs/problem_list.h"
#include "spec/campaign/campaign.h"

namespace tunefarm::client {

// An empty list that knows the solvers' primitives.
ProblemList problem_list_for(const std::vector<std::shared_ptr<const Solver>>& solvers,
                             std::optional<std::int64_t> batch);

// Reads a campaign's text that names no solver, as InputOptions::load does. `origin` stands for its file.
Campaign campaign_for(const std::shared_ptr<const Solver>& solver, std::string_view text, const std::string& origin);

// What to tune: a file, and the options that override it.
struct InputOptions {
  std::string input;
  std::optional<std::int64_t> problem_batch;
  std::optional<std::int64_t> max_configs;
  std::optional<Strategy> strategy;
  std::optional<Millis> budget;
  std::optional<Millis> deadline;
  std::optional<Millis> max_time;
  std::optional<Millis> run_timeout;
  std::optional<std::int64_t> priority;
  std::vector<std::string> targets;
  Selection selection;
  std::optional<std::int64_t> max_workspace;
  bool no_stop_early = false;
  bool find_only = false;
  bool revalidate = false;
  bool compile_only = false;
  CaptureOptions capture;
  ModelOptions model;

  // Reads a campaign (a .toml file), a T1 file (.json), a capture, a model's config.json, an LLM server's log, or a
  // problem list or log, which is tuned with every built-in solver. "-" is standard input. Each solver is tried on each
  // problem, so that whatever can be known to be wrong is an InputError now, before anything is enqueued.
  // With `for_miopen`, its target patterns match only MIOpen's targets.
  [[nodiscard]] Campaign load(bool for_miopen = false) const;
  // The same for millions of problems: they may lack their fields, and only the user's solvers are tried.
  [[nodiscard]] Campaign outline(bool for_miopen = false) const;
};

}  // namespace tunefarm::client
