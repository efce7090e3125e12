#pragma once

#include "coordinator/store/comparison_plan.h"
#include "coordinator/store/jobs.h"

// A comparison is a campaign that is planned when it is added. Each entrant has a search that proposes nothing, makes
// no record and has the entrant's config as its default.
namespace tunefarm::store {

// The problems, solver versions and settings of a stored campaign.
Campaign get_campaign(sql::Transaction& tx, CampaignId id);

// The targets of every device that a worker has ever had.
std::vector<Target> targets_seen(sql::Transaction& tx);

// Queues the finals jobs, and gives each entrant in them its search. A pairing with none of today's to run gets no job.
// With a `fingerprint`, a cluster's coordinator leaves the campaign alone.
CampaignId add_comparison(sql::Transaction& tx, Campaign campaign, std::vector<Pairing>& pairings,
                          const std::optional<Hash>& fingerprint);

// All entrants if they have no trials that count, else none.
std::vector<Candidate> untimed_entrants(sql::Transaction& tx, FinalsId finals);

// The stored build that the search must run, in place of compiling.
std::optional<Hash> pinned_build(sql::Transaction& tx, SearchId search);

// Fills in each entrant's time or trouble.
void read_comparison(sql::Transaction& tx, std::vector<Pairing>& pairings);

}  // namespace tunefarm::store
