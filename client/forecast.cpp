#include "client/forecast.h"

#include <climits>
#include <set>

#include "client/miopen_spaces.h"
#include "client/pilot.h"
#include "common/base/log.h"
#include "coordinator/scheduling/miopen.h"
#include "coordinator/scheduling/planning.h"
#include "coordinator/store/catalog.h"
#include "coordinator/store/past_searches.h"
#include "coordinator/store/schema.h"
#include "search/allocation.h"
#include "spec/kinds/miopen/kind.h"
#include "spec/solver/instance.h"

namespace tunefarm::client {
namespace {

// Still a number of seconds that 64 bits hold.
constexpr Millis longest_forecast{1e21};

// Under a budget or a deadline the finals shrink, so such a search says less of what another will cost.
enum class Evidence { search, limited_search, pilot };

struct PastCost {
  Problem problem;
  Target target;
  Millis for_each_config{};
  Millis finals{};
  Evidence evidence{};
};

// What the store knows.
struct FarmHistory {
  std::vector<Target> live;
  std::map<std::string, std::vector<PastCost>> costs;  // By solver, newest first.
  std::vector<store::KnownSpace> miopen_spaces;
};

std::vector<PastCost> read_costs(sql::Transaction& tx, const Solver& solver, bool compile_only) {
  store::TargetNames targets{tx};
  std::vector<PastCost> costs;
  for (const store::SearchCost& cost : store::search_costs(tx, solver, compile_only)) {
    costs.push_back({Problem::from_key(cost.problem), targets.target(cost.target), cost.for_each_config, cost.finals,
                     cost.is_limited ? Evidence::limited_search : Evidence::search});
  }
  return costs;
}

FarmHistory read_history(const Campaign& campaign, const StoreOptions& options) {
  std::optional<PrivateServer> server;
  std::optional<std::string> url = options.url();
  if (!url && !has_private_store(options.state_folder())) return {};
  sql::Connection connection{url ? *url : server.emplace(options.state_folder()).url()};
  if (!store::exists(connection)) return {};
  sql::Transaction tx{connection};
  FarmHistory history;
  for (const TargetId id : store::live_targets(tx)) history.live.push_back(store::get_target(tx, id));
  auto solvers = campaign.solvers;
  if (campaign.miopen) {
    history.miopen_spaces = store::known_spaces(tx);
    std::set<std::string> names{campaign.miopen->solvers.begin(), campaign.miopen->solvers.end()};
    for (const store::KnownSpace& space : history.miopen_spaces) names.insert(space.solver);
    // Costs are looked up by the name alone.
    for (const std::string& name : names) solvers.push_back(miopen_solver(name, miopen_algorithms[0]));
  }
  for (const auto& solver : solvers)
    history.costs[solver->id] = read_costs(tx, *solver, campaign.settings.compile_only);
  return history;
}

// For the solvers whose cost on this machine is not known.
void add_pilot_costs(const Campaign& campaign, const ThisMachine& machine, const LocalPlan& plan,
                     FarmHistory& history) {
  const Target& target = plan.targets.at(0);
  auto solvers = campaign.solvers;
  std::erase_if(solvers, [&](const auto& solver) {
    return std::ranges::any_of(history.costs[solver->id], [&](const PastCost& cost) {
      return cost.target == target && cost.evidence == Evidence::search;
    });
  });
  const std::optional<Campaign> pilot = pilot_of(campaign, solvers, target);
  if (!pilot) return;
  for (const auto& solver : pilot->solvers)
    check_trusted(*solver, machine.options.allow_commands || campaign.is_users_own);
  log::info("trying a few configs to learn their cost, for at most {}", format_duration(longest_pilot));
  run_pilot(*pilot, plan, machine.observer, [&](sql::Transaction& tx) {
    for (const auto& solver : pilot->solvers) {
      std::vector<PastCost> costs = read_costs(tx, *solver, campaign.settings.compile_only);
      for (PastCost& cost : costs) cost.evidence = Evidence::pilot;
      if (!costs.empty()) {
        history.costs[solver->id] = std::move(costs);
      } else if (machine.observer.is_cancelled() && !stop_requested()) {
        log::warn("no config of {} ended in that time, so the estimate may be far too low", solver->id);
      }
    }
  });
}

struct LikelyTarget {
  Target target;
  std::string name;
  bool is_any = false;  // Not even its back end is known.
};

// For each pattern: the live workers' targets that match, else the GPU that it names, else a generic device.
std::vector<LikelyTarget> likely_targets(const Campaign& campaign, const std::vector<Target>& live) {
  std::vector<LikelyTarget> targets;
  const auto add = [&](const LikelyTarget& likely) {
    if (std::ranges::count(targets, likely.target, &LikelyTarget::target) == 0) targets.push_back(likely);
  };
  for (const std::string& pattern : campaign.targets.empty() ? std::vector<std::string>{"*"} : campaign.targets) {
    bool is_offered = false;
    for (const Target& target : live) {
      if (target.traits().is_library() && (!campaign.miopen || campaign.settings.compile_only)) continue;
      if (!matches(pattern, target) || (campaign.settings.compile_only && names_gpu(pattern))) continue;
      add({target, target.describe()});
      is_offered = true;
    }
    if (is_offered) continue;
    if (names_gpu(pattern)) {
      add({named_target(pattern), pattern});
    } else if (const std::optional<Backend> backend = backend_of(pattern)) {
      add({{.backend = *backend}, fmt::format("a generic {} device", name_of(*backend))});
    } else {
      add({.name = "a generic device", .is_any = true});
    }
  }
  return targets;
}

// Nothing if one says nothing of the other, as a CPU of a GPU.
std::optional<int> target_gap(const LikelyTarget& likely, const Target& past) {
  const Target& target = likely.target;
  if (likely.is_any || target == past) return 0;
  if (target.backend == past.backend) return target.processor() == past.processor() ? 1 : 2;
  return target.traits().compiles_by_name() && past.traits().compiles_by_name() ? std::optional{3} : std::nullopt;
}

// Null if there is none.
const PastCost* nearest_cost(const std::vector<PastCost>& costs, const Problem& problem, const LikelyTarget& target) {
  const PastCost* nearest = nullptr;
  std::pair least{INT_MAX, 0.0};
  for (const PastCost& cost : costs) {
    const std::optional<int> gap = target_gap(target, cost.target);
    if (!gap || *gap > least.first) continue;
    if (const std::pair both{*gap, -closeness(problem, cost.problem, true, true)}; both < least) {
      least = both;
      nearest = &cost;
    }
  }
  return nearest;
}

void add_search(std::int64_t configs, const PastCost* cost, const CampaignSettings& settings, Forecast& forecast) {
  ++forecast.searches;
  forecast.configs += std::min(configs, INT64_MAX - forecast.configs);
  if (cost != nullptr) {
    ++(cost->evidence == Evidence::pilot ? forecast.searches_with_pilot : forecast.searches_with_history);
    // The default's finals have the costs that come once, and so take about half of full ones.
    forecast.least_time += cost->for_each_config + cost->finals / 2;
  }
  const Millis time = (cost != nullptr ? cost->for_each_config : assumed_config_cost) * static_cast<double>(configs);
  forecast.time += std::min(time, settings.max_time.value_or(time)) + (cost != nullptr ? cost->finals : Millis{});
}

// False if the solver gets no search.
bool forecast_search(const std::shared_ptr<const Solver>& solver, const Problem& problem, const LikelyTarget& target,
                     const CampaignSettings& settings, const std::vector<PastCost>& costs, Forecast& forecast) {
  if (target.target.traits().is_library()) return false;
  const std::optional<store::NewSearch> search = preview_search(solver, problem, target.target, settings);
  if (!search) return false;
  std::int64_t configs = settings.find_only ? 1 : search->planned.value_or(0);
  if (!search->is_counted) {
    const Space::Index product = Instance{solver, problem, target.target}.space().size();
    configs = std::min(static_cast<std::int64_t>(product), search->planned.value_or(INT64_MAX));
    forecast.why_fewer.insert("a space is too large to count");
  }
  add_search(configs, nearest_cost(costs, problem, target), settings, forecast);
  return true;
}

// False if the problem gets no search.
bool forecast_miopen(const MiopenSpaces& spaces, const Problem& problem, const LikelyTarget& target,
                     const Campaign& campaign, FarmHistory& history, Forecast& forecast) {
  // Of the solvers that cannot be listed, the largest has about so many.
  constexpr std::int64_t assumed_unlisted = 2000;
  if (miopen_obstacle(problem.key)) return false;
  const std::int64_t before = forecast.searches;
  const CampaignSettings& settings = campaign.settings;
  for (const store::KnownSpace& space : spaces.of(problem)) {
    if (!is_chosen(campaign.miopen.value(), {space.solver, space.algorithm})) continue;
    if (!space.configs)
      forecast.why_fewer.insert(fmt::format("a solver that cannot be listed counts as {}", assumed_unlisted));
    const std::int64_t all =
        std::min(space.configs.value_or(assumed_unlisted), settings.max_configs.value_or(INT64_MAX));
    add_search(settings.find_only ? 1 : std::max<std::int64_t>(all, 1),
               space.configs ? nearest_cost(history.costs[space.solver], problem, target) : nullptr, settings,
               forecast);
  }
  if (!spaces.knows(problem))
    forecast.why_fewer.insert("some problems count as the most similar one that MIOpen has seen");
  return forecast.searches > before;
}

}  // namespace

Forecast forecast_campaign(const Campaign& campaign, const StoreOptions& store, const ThisMachine* machine) {
  FarmHistory history = read_history(campaign, store);
  const CampaignSettings& settings = campaign.settings;
  MiopenSpaces spaces{std::move(history.miopen_spaces)};
  if (machine != nullptr) {
    const LocalPlan plan = plan_local_run(campaign, machine->options);
    history.live = plan.targets;
    if (plan.targets.at(0).traits().is_library()) {
      spaces.survey_some(campaign, plan.backend, plan.targets[0]);
    } else if (!settings.find_only) {
      add_pilot_costs(campaign, *machine, plan, history);
    }
  }
  Forecast forecast;
  for (const LikelyTarget& target : likely_targets(campaign, history.live)) {
    forecast.targets.push_back(target.name);
    for (const WeightedProblem& each : campaign.problems) {
      bool has_solver = target.target.traits().is_library() &&
                        forecast_miopen(spaces, each.problem, target, campaign, history, forecast);
      for (const auto& solver : campaign.solvers) {
        has_solver |= forecast_search(solver, each.problem, target, settings, history.costs[solver->id], forecast);
      }
      if (!has_solver) ++forecast.problems_without_solver;
    }
  }
  if (settings.budget && *settings.budget < forecast.least_time)
    log::warn("the budget is too small: giving each problem a record takes about {}",
              format_duration(forecast.least_time));
  forecast.time = std::min(forecast.time, std::max(forecast.least_time, settings.budget.value_or(longest_forecast)));
  if (settings.find_only || forecast.configs == 0) return forecast;
  if (settings.strategy == Strategy::model && settings.stop_early && !settings.compile_only) {
    forecast.why_fewer.insert("the model may stop early");
  }
  if (settings.max_time) forecast.why_fewer.insert("max_time may end a search");
  if (settings.budget) forecast.why_fewer.insert("the budget may end the campaign");
  if (settings.deadline) forecast.why_fewer.insert("the deadline may end the campaign");
  return forecast;
}

}  // namespace tunefarm::client
