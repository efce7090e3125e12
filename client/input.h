#pragma once

#include "miopen/logs/problem_list.h"
#include "spec/campaign/campaign.h"

namespace tunefarm {

// An empty list that knows the solvers' primitives.
ProblemList problem_list_for(const std::vector<std::shared_ptr<const Solver>>& solvers,
                             std::optional<std::int64_t> batch);

// Reads a campaign (a .toml file), a T1 file (.json), or a problem list or log, which is tuned with every built-in
// solver. "-" is a list on standard input. Each solver is tried on each problem, so that whatever can be known to be
// wrong is an InputError now, before anything is enqueued.
Campaign load_campaign(const fs::path& input, std::optional<std::int64_t> problem_batch,
                       const Selection& overrides = {});

}  // namespace tunefarm
