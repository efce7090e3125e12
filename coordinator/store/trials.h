#pragma once

#include "coordinator/store/catalog.h"
#include "coordinator/store/jobs.h"
#include "search/finals.h"
#include "search/scheduling.h"
#include "search/scoreboard.h"

namespace tunefarm::store {

// The job must have no trial of these configs yet, and each device must be the worker's. Returns one for each trial.
std::vector<Observation> add_trials(sql::Transaction& tx, const Job& job, const Worker& worker,
                                    const CampaignSettings& settings, std::uint64_t seed,
                                    const std::vector<message::Trial>& trials,
                                    const std::function<ToolchainId(SearchId)>& toolchain_of);

// Whether the job had a trial of it, even a void one, when it was read.
bool has_trial(sql::Transaction& tx, const Job& job, const Candidate& candidate);

// They stay in the store, and count for nothing.
void void_trials(sql::Transaction& tx, const std::vector<TrialId>& trials);

// What the trials that count for the search took.
Costs costs_of(sql::Transaction& tx, SearchId search);

// Every trial that counts for the search, oldest first.
std::vector<Observation> observations(sql::Transaction& tx, SearchId search);

void add_compiled(sql::Transaction& tx, const std::vector<message::Compiled>& compiled);

// The other searches whose trials this one may reuse: those with the same solver content, verification, problem and
// target.
std::vector<SearchId> equivalent_searches(sql::Transaction& tx, SearchId search);

// Links to `search` the trials of `configs` that `equivalents` made with this toolchain and timing mode, and their
// jobs' anchors. Returns those that are new to it. A rejection, even in finals, outweighs a pass, and a wrong result
// counts in any timing mode. A timeout is not reused under a higher limit, and a memory limit never is.
std::vector<Observation> reuse_trials(sql::Transaction& tx, SearchId search, const std::vector<SearchId>& equivalents,
                                      ToolchainId toolchain, TimingMode timing_mode,
                                      const std::vector<std::string>& configs);

// The configs that those `equivalents` tried which had this search's manifest, strategy and seed, oldest first. One
// with another manifest may have had a smaller space.
std::vector<std::string> inherited_configs(sql::Transaction& tx, SearchId search,
                                           const std::vector<SearchId>& equivalents, ToolchainId toolchain,
                                           TimingMode timing_mode);

// The worker that held the last finals job of these finals, if there was one.
std::optional<WorkerId> last_finals_worker(sql::Transaction& tx, FinalsId finals);

// Such as "6 compile_failed, 2 wrong_output"; empty if there are none.
std::string summarize_rejections(sql::Transaction& tx, SearchId search);

// The newest record of the search's problem, target and solver, also under a former id. A broken one counts, since the
// solver may have been fixed.
std::optional<std::string> current_record_config(sql::Transaction& tx, SearchId search);

// The fastest configs that `equivalents` measured and never found wrong: those that were records, or those that were
// not.
std::vector<std::string> former_leaders(sql::Transaction& tx, const std::vector<SearchId>& equivalents,
                                        TimingMode timing_mode, bool were_records);

// Makes a record of the winner's trial in the finals job.
void add_record(sql::Transaction& tx, JobId job, const Candidate& winner, std::int64_t workspace_bytes,
                const RecordFigures& figures);

}  // namespace tunefarm::store
