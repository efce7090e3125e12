#pragma once

#include "coordinator/store/campaigns.h"
#include "coordinator/store/searches.h"
#include "miopen/files/export_merger.h"

// What only the searches of MIOpen's solvers need.
namespace tunefarm::store {

void put_miopen_choice(sql::Transaction& tx, CampaignId campaign, const MiopenChoice& choice);

// Nothing for a campaign in which MIOpen takes no part.
std::optional<MiopenChoice> find_miopen_choice(sql::Transaction& tx, CampaignId campaign);

struct SurveyedSearch {
  SolverVersionId solver{};
  std::string default_config;
  std::optional<Millis> default_time;
  std::optional<Stop> stop;  // Why it is not to be tuned.
  std::int64_t planned = 0;
  std::vector<std::string> configs;  // If they were listed.
};

struct SurveyOutcome {
  std::vector<SurveyedSearch> searches;
  std::vector<std::string> obstacles;  // At least one if there is no search.
  std::vector<std::string> over_workspace;
};

// Replaces the survey's placeholder search by the outcome's searches.
void end_survey(sql::Transaction& tx, const Search& survey, const SurveyOutcome& outcome);

// The search's share of its campaign's remaining budget, in proportion to the time that it could save. Nothing if there
// is no budget.
std::optional<Millis> budget_share(sql::Transaction& tx, SearchId search);

// None unless a survey listed them.
std::vector<std::string> listed_configs(sql::Transaction& tx, SearchId search);

struct KnownSpace {
  std::string problem;
  std::string solver;
  std::string algorithm;
  std::optional<std::int64_t> configs;  // Nothing if MIOpen must search it. 0 if it had nothing worth tuning.
};
// What the last survey of each problem found, among those that listed configs and left no solver out.
std::vector<KnownSpace> known_spaces(sql::Transaction& tx);

// The configs that came of an earlier search which MIOpen completed with this toolchain, under limits that were no
// tighter. None if there was none.
std::vector<std::string> earlier_findings(sql::Transaction& tx, SearchId search,
                                          const std::vector<SearchId>& equivalents, ToolchainId toolchain);

// Its other configs still go to the finals, but its campaign fails.
void mark_broken_off(sql::Transaction& tx, SearchId search);

// Every record of MIOpen's solvers that an export may ever have written, oldest first.
std::map<TargetId, std::vector<miopen::PastRecord>> get_past_miopen_records(sql::Transaction& tx);

}  // namespace tunefarm::store
