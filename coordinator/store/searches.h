#pragma once

#include <set>

#include "coordinator/store/campaigns.h"
#include "search/allocation.h"

namespace tunefarm::store {

enum class SearchState { open, draining, done, failed };
constexpr auto enum_names(SearchState /*tag*/) { return names("open", "draining", "done", "failed"); }

enum class FinalsState { pending, done, no_solver };
constexpr auto enum_names(FinalsState /*tag*/) { return names("pending", "done", "no_solver"); }

struct SpaceSize {
  double configs = 0;
  bool is_counted = true;  // Otherwise those that are not valid are among them.
};

struct NewSearch {
  SolverVersionId solver{};
  std::optional<std::string> default_config;
  std::optional<std::int64_t> planned;
  SearchState state = SearchState::open;
  std::optional<std::string> failure;  // If it cannot even start.
  bool is_counted = true;              // Otherwise `planned` is only the campaign's limit.
  std::optional<SpaceSize> space;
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

struct Search {
  SearchId id{};
  FinalsId finals{};
  CampaignId campaign{};
  TargetId target{};
  std::string problem;
  Hash bundle;
  std::optional<std::string> default_config;
  std::optional<std::int64_t> planned;
  Millis spent{};  // Workers' time. Nothing else here changes.
};
Search get_search(sql::Transaction& tx, SearchId id);

// One target of a running campaign.
struct Demand {
  CampaignId campaign{};
  TargetId target{};
  bool compile_only = false;
  std::int64_t priority = 0;
  std::int64_t jobs_out = 0;  // Counted only if there is another demand.
};

// Those that have had the least time lately come first.
std::vector<Demand> demands(sql::Transaction& tx, Only only);

// Which of a demand's work one worker may be given.
struct Eligibility {
  Demand demand;
  bool runs_commands = false;
  std::optional<Millis> time_left;
};

struct OpenSearch {
  SearchId id{};
  std::optional<double> value;
};
// Those with no value, oldest first, then the most valuable.
std::vector<OpenSearch> open_searches(sql::Transaction& tx, const Eligibility& eligible, std::size_t most);

// The configs that the search has put in jobs or reused.
std::vector<std::string> issued_configs(sql::Transaction& tx, SearchId search);

struct ProgressDelta {
  std::int64_t passed = 0;
  std::int64_t rejected = 0;
  Millis spent{};
  std::optional<Millis> best;  // Of the whole search.
};
void add_progress(sql::Transaction& tx, SearchId search, const ProgressDelta& delta);

// The finals that the end of a job can affect. That leaves out those whose searches are simply still open, with no
// budget or early stop.
std::vector<FinalsId> finals_to_advance(sql::Transaction& tx, const std::set<FinalsId>& finals);

// Why a search hands out no more configs. It is complete at the end of its space or of max_configs. Only MIOpen's
// own search can break off.
enum class Stop { complete, max_time, budget, deadline, converged, behind, broke_off, searched_whole };
constexpr auto enum_names(Stop /*tag*/) {
  return names("complete", "max_time", "budget", "deadline", "converged", "behind", "broke_off", "searched_whole");
}

// Does nothing unless the search is open.
void drain_search(sql::Transaction& tx, SearchId search, std::size_t issued, Stop stop);

void end_search(sql::Transaction& tx, SearchId search, const std::optional<std::string>& failure);

// Notes that the search has a record of this time. It needs no more finals, unless it was still running.
void confirm_search(sql::Transaction& tx, SearchId search, Millis time);

struct SearchStatus {
  SearchId id{};
  SearchState state{};
  std::int64_t passed = 0;
  bool has_jobs = false;  // Queued or leased.
  bool confirmed = false;
  SearchStats stats;
};
std::vector<SearchStatus> searches_of(sql::Transaction& tx, FinalsId finals);

}  // namespace tunefarm::store
