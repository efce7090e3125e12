#pragma once

#include "coordinator/store/searches.h"
#include "search/allocation.h"
#include "search/budget.h"

// Campaigns' budgets, and the values by which their searches are ordered.
namespace tunefarm::store {

// Counts workers' time against the campaign's budget and its fair share.
void add_spent_time(sql::Transaction& tx, CampaignId campaign, Millis spent);

void set_expected_gain(sql::Transaction& tx, SearchId search, double gain);

// A search of value 0 waits, and one with none goes first.
void set_value(sql::Transaction& tx, SearchId search, std::optional<double> value);

// Of one problem on one target.
struct FinalsStatus {
  bool has_budget = false;  // Or a deadline.
  bool drops_solvers = false;
  std::int64_t weight = 1;
  bool has_record = false;  // From this campaign.
  bool finals_are_out = false;
};
FinalsStatus finals_status(sql::Transaction& tx, FinalsId finals);

// How many configs a search may try, whatever its value and the budget, for its problem to get a record.
inline constexpr std::int64_t tries_for_a_record = 32;

void note_finals_cost(sql::Transaction& tx, FinalsId finals, Millis spent);
// Until it ends, this much of the budget is out with a job in which MIOpen searches.
void allow_time(sql::Transaction& tx, JobId job, Millis allowed);

std::int64_t rejected_finalists(sql::Transaction& tx, SearchId search);

Ledger ledger_for(sql::Transaction& tx, FinalsId finals);

// If this was the campaign's last problem, opens again the searches that its budget or deadline stopped. Does nothing
// if no time was spent since it last did so.
void extend_searches(sql::Transaction& tx, FinalsId finals);

// Those that would start once the search stops, when nothing is left for them.
void cancel_deferred_jobs(sql::Transaction& tx, FinalsId finals, SearchId search);

// Gives that as the stop of each of the problem's searches that is unfinished or unconfirmed.
void note_deadline(sql::Transaction& tx, FinalsId finals);

bool is_past_deadline(sql::Transaction& tx, FinalsId finals);
// Whether a quarantine has voided a record that these finals made.
bool has_lost_record(sql::Transaction& tx, FinalsId finals);

// Some that are still pending at their campaign's deadline.
std::vector<FinalsId> overdue_finals(sql::Transaction& tx, Only only, int most);

}  // namespace tunefarm::store
