#pragma once

#include "coordinator/store/searches.h"
#include "search/economy.h"

// What campaigns have spent, and what their searches promise.
namespace tunefarm::store {

// Counts workers' time against the campaign's budget and its fair share.
void charge(sql::Transaction& tx, CampaignId campaign, Millis spent);

void set_expected_gain(sql::Transaction& tx, SearchId search, double gain);

// A search of value 0 waits, and one with none goes first.
void set_value(sql::Transaction& tx, SearchId search, std::optional<double> value);

// Of one problem on one target.
struct Outlook {
  bool has_budget = false;
  bool drops_solvers = false;
  std::int64_t weight = 1;
  bool has_record = false;  // From this campaign.
  bool finals_are_out = false;
};
Outlook get_outlook(sql::Transaction& tx, FinalsId finals);

// How many configs a search may try, whatever its value and the budget, for its problem to get a record.
inline constexpr std::int64_t tries_for_a_record = 32;

// Some open searches of campaigns that have used up their budgets.
struct Overdrawn {
  FinalsId finals{};
  SearchId search{};
};
std::vector<Overdrawn> overdrawn_searches(sql::Transaction& tx, Only only, int most);

}  // namespace tunefarm::store
