#include "coordinator/scheduling/planning.h"

#include "coordinator/scheduling/lifecycle.h"
#include "coordinator/scheduling/miopen.h"
#include "coordinator/store/rechecks.h"

namespace tunefarm {
namespace {

// These keep one call short enough for the message loop.
constexpr int problems_for_each_call = 16;
constexpr std::uint64_t counting_steps = 200'000;

std::vector<Target> matching_targets(const Context& context, const store::AwaitedTarget& awaited) {
  std::vector<Target> targets;
  for (Target& target : context.roster.offers(awaited.compile_only)) {
    if (!provider_of(target).takes(context, awaited.campaign)) continue;
    // A compiler serves a processor whatever its features and compute units.
    if (awaited.compile_only && names_gpu(awaited.pattern) &&
        named_target(awaited.pattern).arch == target.processor()) {
      return {named_target(awaited.pattern)};
    }
    if (matches(awaited.pattern, target) && std::ranges::count(targets, target) == 0)
      targets.push_back(std::move(target));
  }
  return targets;
}

store::NewSearch plan_search(const Instance& instance, SolverVersionId solver, const CampaignSettings& settings) {
  store::NewSearch search{.solver = solver};
  if (const std::optional<Config> config = instance.default_config()) search.default_config = serialize(*config);
  if (settings.find_only) {
    // With no valid default, one config of the space stands in for it.
    search.planned = search.default_config ? 0 : 1;
    if (search.default_config) search.state = store::SearchState::done;
    return search;
  }
  const Space space = instance.space();
  auto count = space.count(INT64_MAX, counting_steps);
  search.space = {static_cast<double>(count.value_or(space.size())), count.has_value()};
  if (!count && settings.max_configs) count = space.count(*settings.max_configs, counting_steps);
  search.planned = count ? std::min(static_cast<std::int64_t>(*count), settings.max_configs.value_or(INT64_MAX))
                         : settings.max_configs;
  search.is_counted = count.has_value();
  return search;
}

// Gives the solver a search, or notes why it gets none.
void add_solver(const std::shared_ptr<const Solver>& solver, SolverVersionId id, const Problem& problem,
                const Target& target, const CampaignSettings& settings, store::NewFinals& finals) {
  if (solver->primitive.name != problem.primitive || solver->kind->is_library()) return;
  const Instance instance{solver, problem, target};
  if (const auto& obstacle = instance.obstacle()) {
    finals.obstacles.push_back(fmt::format("{}: {}", solver->id, *obstacle));
  } else if (!solver->is_compiled_for(target) && settings.compile_only) {
    finals.obstacles.push_back(fmt::format("{}: a {} has nothing to compile", solver->id, solver->kind->key));
  } else if (instance.workspace_bytes() > settings.max_workspace.value_or(INT64_MAX)) {
    finals.obstacles.push_back(
        fmt::format("{}: it needs {} bytes of workspace", solver->id, instance.workspace_bytes()));
    finals.over_workspace.push_back(solver->id);
  } else {
    finals.searches.push_back(plan_search(instance, id, settings));
    const bool runs_own_code = !settings.compile_only || solver->kind->compiles_itself;
    finals.runs_commands = finals.runs_commands || (solver->needs_trust() && runs_own_code);
  }
}

// Why the solver, as it is now, cannot run a record's config.
std::optional<std::string> record_obstacle(const std::shared_ptr<const Solver>& solver, const Problem& problem,
                                           const Target& target, const std::string& config) {
  try {
    const Instance instance{solver, problem, target};
    if (instance.obstacle()) return "the solver no longer applies: " + *instance.obstacle();
    if (!instance.parse_config(config)) return "the config is no longer valid";
    return std::nullopt;
  } catch (const InputError& error) {
    return error.what();
  }
}

void recheck_records(const Context& context, FinalsId finals, const Problem& problem, const Target& target) {
  for (const store::DueRecord& due : store::records_due(context.tx, finals)) {
    const auto solver = context.cache.solver(context.tx, due.solver.bundle);
    store::add_recheck(context.tx, finals, due, record_obstacle(solver, problem, target, due.config));
  }
}

void plan_manifests(const Context& context, const store::Unplanned& batch) {
  sql::Transaction& tx = context.tx;
  const CampaignSettings settings = store::get_settings(tx, batch.campaign);
  const std::vector<store::CampaignSolver> solvers = store::campaign_solvers(tx, batch.campaign);
  const Target& target = context.target(batch.target);
  for (const auto& [problem, key] : batch.problems) {
    store::NewFinals finals{.problem = problem};
    for (const auto& [id, bundle] : solvers) {
      try {
        add_solver(context.cache.solver(tx, bundle), id, Problem::from_key(key), target, settings, finals);
      } catch (const InputError& error) {
        finals.searches.push_back(
            {.solver = id, .planned = 0, .state = store::SearchState::failed, .failure = error.what()});
      }
    }
    if (finals.obstacles.empty()) finals.obstacles.emplace_back("none of the chosen solvers computes its primitive");
    const FinalsId id = store::add_finals(tx, batch, finals);
    if (!settings.compile_only) recheck_records(context, id, Problem::from_key(key), target);
    const auto is_open = [](const store::NewSearch& search) { return search.state == store::SearchState::open; };
    if (!finals.searches.empty() && (settings.is_limited() || std::ranges::none_of(finals.searches, is_open)))
      advance_finals(context, id);
  }
}

}  // namespace

const Provider& provider_of(const Target& target) {
  static const Provider manifests{.takes = [](const Context&, CampaignId) { return true; },
                                  .plan = plan_manifests,
                                  .complete_job = [](const Context&, message::Job&) {}};
  return target.traits().is_library() ? miopen_provider : manifests;
}

std::optional<store::NewSearch> preview_search(const std::shared_ptr<const Solver>& solver, const Problem& problem,
                                               const Target& target, const CampaignSettings& settings) {
  store::NewFinals finals;
  add_solver(solver, {}, problem, target, settings, finals);
  return finals.searches.empty() ? std::nullopt : std::optional{finals.searches.front()};
}

void bind_offered_targets(const Context& context) {
  for (const store::AwaitedTarget& awaited : store::awaited_targets(context.tx, context.only)) {
    std::vector<TargetId> ids;
    for (const Target& target : matching_targets(context, awaited))
      ids.push_back(store::put_target(context.tx, target));
    if (!ids.empty()) store::bind_targets(context.tx, awaited, ids);
  }
}

bool plan_some_searches(const Context& context) {
  sql::Transaction& tx = context.tx;
  const std::optional<store::Unplanned> batch = store::next_unplanned(tx, context.only, problems_for_each_call);
  if (!batch) return false;
  provider_of(context.target(batch->target)).plan(context, *batch);
  store::mark_planned(tx, *batch);
  return true;
}

}  // namespace tunefarm
