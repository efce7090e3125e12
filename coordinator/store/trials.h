#pragma once

#include "coordinator/store/catalog.h"
#include "coordinator/store/jobs.h"

// Trials and the records that they confirm.
namespace tunefarm::store {

// The job must have no trial of these configs yet, and each device must be the worker's.
void add_trials(sql::Transaction& tx, const Job& job, const Worker& worker, TimingMode timing_mode, std::uint64_t seed,
                const std::vector<message::Trial>& trials);

void add_compiled(sql::Transaction& tx, const std::vector<message::Compiled>& compiled);

// The other searches whose trials this one may reuse: those with the same solver content, verification, problem and
// target.
std::vector<SearchId> equivalent_searches(sql::Transaction& tx, SearchId search);

struct Reused {
  std::string config;
  bool passed = false;
};

// Counts for `search` the trials of `configs` that `equivalents` made with this toolchain and the same timing mode. A
// timeout is reused only under the same limits.
std::vector<Reused> reuse_trials(sql::Transaction& tx, SearchId search, const std::vector<SearchId>& equivalents,
                                 ToolchainId toolchain, const std::vector<std::string>& configs);

std::optional<Millis> best_time(sql::Transaction& tx, SearchId search);

// The fastest configs that the search has never seen rejected.
std::vector<std::string> leaders(sql::Transaction& tx, SearchId search, int most);
bool was_rejected(sql::Transaction& tx, const Candidate& candidate);

// Such as "6 compile_failed, 2 wrong_output"; empty if there are none.
std::string summarize_rejections(sql::Transaction& tx, SearchId search);

// Of the search's problem, target and solver, also under a former id.
std::optional<std::string> current_record_config(sql::Transaction& tx, SearchId search);

// Makes a record of the winner's trial in the finals job.
void add_record(sql::Transaction& tx, JobId job, const Candidate& winner, std::int64_t workspace_bytes);

}  // namespace tunefarm::store
