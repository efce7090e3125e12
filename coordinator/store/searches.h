#pragma once

#include "coordinator/store/campaigns.h"

namespace tunefarm::store {

enum class SearchState { open, draining, done, failed };
constexpr auto enum_names(SearchState /*tag*/) { return names("open", "draining", "done", "failed"); }

enum class FinalsState { pending, done, no_solver };
constexpr auto enum_names(FinalsState /*tag*/) { return names("pending", "done", "no_solver"); }

struct NewSearch {
  SolverVersionId solver{};
  std::optional<std::string> default_config;
  std::optional<std::int64_t> planned;
  SearchState state = SearchState::open;
  std::optional<std::string> failure;  // If it cannot even start.
};

struct NewFinals {
  ProblemId problem{};
  std::vector<NewSearch> searches;
  std::vector<std::string> obstacles;  // One for each solver that has no search.
  std::vector<std::string> over_workspace;
  bool runs_commands = false;
};
FinalsId add_finals(sql::Transaction& tx, const Unplanned& batch, const NewFinals& finals);
void end_finals(sql::Transaction& tx, FinalsId finals);

// What never changes about a search.
struct Search {
  SearchId id{};
  FinalsId finals{};
  CampaignId campaign{};
  TargetId target{};
  std::string problem;
  Hash bundle;
  std::optional<std::string> default_config;
  std::optional<std::int64_t> planned;
};
Search get_search(sql::Transaction& tx, SearchId id);

// The targets of running campaigns, apart for those that only compile.
struct Demand {
  TargetId target{};
  bool compile_only = false;
};

// Which of a demand's work one worker may be given.
struct Eligibility {
  Demand demand;
  Only only;
  bool runs_commands = false;
};

std::vector<Demand> demands(sql::Transaction& tx, Only only);

// The oldest first.
std::vector<SearchId> open_searches(sql::Transaction& tx, const Eligibility& eligible, std::size_t most);

// The configs that the search has put in jobs or reused.
std::vector<std::string> issued_configs(sql::Transaction& tx, SearchId search);

// Adds to the search's counters, and returns all the time spent on it.
Millis add_progress(sql::Transaction& tx, SearchId search, std::int64_t passed, std::int64_t rejected, Millis spent);

// An open search hands out no more configs.
void drain_search(sql::Transaction& tx, SearchId search, std::size_t issued);

void end_search(sql::Transaction& tx, SearchId search, const std::optional<std::string>& failure);

// It needs no more finals.
void confirm_search(sql::Transaction& tx, SearchId search);

struct SearchStatus {
  SearchId id{};
  SearchState state{};
  std::int64_t passed = 0;
  bool has_jobs = false;  // Queued or leased.
  bool confirmed = false;
};
std::vector<SearchStatus> searches_of(sql::Transaction& tx, FinalsId finals);

}  // namespace tunefarm::store
