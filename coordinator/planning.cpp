#include "coordinator/planning.h"

namespace tunefarm {
namespace {

// These keep one call short enough for the message loop.
constexpr int problems_for_each_call = 16;
constexpr std::uint64_t counting_steps = 200'000;

std::vector<Target> matching_targets(const Context& context, const store::AwaitedTarget& awaited) {
  if (awaited.compile_only && names_gpu(awaited.pattern)) return {named_target(awaited.pattern)};
  std::vector<Target> targets;
  for (Target& target : context.roster.offers(awaited.compile_only)) {
    if (matches(awaited.pattern, target) && std::ranges::count(targets, target) == 0)
      targets.push_back(std::move(target));
  }
  return targets;
}

store::NewSearch size_up(const Instance& instance, SolverVersionId solver, const CampaignSettings& settings) {
  store::NewSearch search{.solver = solver};
  if (const std::optional<Config> config = instance.default_config()) search.default_config = serialize(*config);
  const auto count = instance.space().count(settings.max_configs.value_or(INT64_MAX), counting_steps);
  search.planned = count ? static_cast<std::int64_t>(*count) : settings.max_configs;
  return search;
}

}  // namespace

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
  const CampaignSettings settings = store::get_settings(tx, batch->campaign);
  const std::vector<store::CampaignSolver> solvers = store::campaign_solvers(tx, batch->campaign);
  const Target& target = context.cache.target(tx, batch->target);
  for (const auto& [problem_id, key] : batch->problems) {
    std::vector<store::NewSearch> searches;
    std::vector<std::string> obstacles;
    for (const auto& [solver_id, bundle] : solvers) {
      try {
        const Problem problem = Problem::from_key(key);
        const auto solver = context.cache.solver(tx, bundle);
        if (solver->primitive.name != problem.primitive) continue;
        const Instance instance{solver, problem, target};
        if (const auto& obstacle = instance.obstacle()) {
          obstacles.push_back(fmt::format("{}: {}", solver->id, *obstacle));
        } else {
          searches.push_back(size_up(instance, solver_id, settings));
        }
      } catch (const InputError& error) {
        searches.push_back({.solver = solver_id, .planned = 0, .failure = error.what()});
      }
    }
    store::add_finals(tx, *batch, problem_id, searches,
                      obstacles.empty() ? "the campaign has no solver for its primitive" : join(obstacles, "; "));
  }
  store::mark_planned(tx, *batch);
  return true;
}

}  // namespace tunefarm
