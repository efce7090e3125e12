#include "coordinator/scheduling/cache.h"

#include "coordinator/scheduling/advice.h"
#include "coordinator/store/miopen.h"
#include "coordinator/store/rechecks.h"
#include "coordinator/store/trials.h"
#include "spec/solver/manifest.h"
#include "spec/source/macros.h"

namespace tunefarm {
namespace {

// As much of the problem as goes into the code. Problems that agree in it can share builds.
std::string problem_as_compiled(const Instance& instance, const Space& space, const store::Search& facts) {
  if (!instance.solver().kind->is_compiled || instance.solver().is_opaque()) return facts.problem;
  try {
    return definitions_of(without_unread_macros(instance.program(space.at(0))).macros);
  } catch (const InputError&) {
    return facts.problem;
  }
}

}  // namespace

std::optional<AnchorCheck> ActiveSearch::observe(sql::Transaction& tx, const Observation& seen) {
  if (!seen.estimate && std::ranges::count(first_configs, seen.config) > 0)
    store::note_rejection(tx, facts.id, seen.trial);
  return board.add(seen);
}

std::shared_ptr<const Solver> Cache::solver(sql::Transaction& tx, const Hash& bundle) {
  std::shared_ptr<const Solver>& solver = solvers_[bundle];
  if (!solver) solver = load_solver(store::find_bundle(tx, bundle).value());
  return solver;
}

const Target& Cache::target(sql::Transaction& tx, TargetId id) {
  const auto found = targets_.find(id);
  return (found != targets_.end() ? found : targets_.emplace(id, store::get_target(tx, id)).first)->second;
}

ActiveSearch& Cache::search(sql::Transaction& tx, SearchId id) {
  if (const auto found = searches_.find(id); found != searches_.end()) {
    found->second.last_use = ++uses_;
    return found->second;
  }
  store::Search facts = store::get_search(tx, id);
  CampaignSettings settings = store::get_settings(tx, facts.campaign);
  Instance instance{solver(tx, facts.bundle), Problem::from_key(facts.problem), target(tx, facts.target)};
  const SolverKind& kind = *instance.solver().kind;
  settings.timing_mode = kind.timing_mode.value_or(settings.timing_mode);
  const std::vector<std::string> listed =
      kind.is_library() ? store::listed_configs(tx, id) : std::vector<std::string>{};
  const Space space = listed.empty() ? instance.space() : space_of(listed);
  const bool can_learn =
      !settings.compile_only && !settings.find_only && (instance.solver().tunable() || listed.size() > 1);
  const Strategy strategy = settings.strategy == Strategy::model && !can_learn ? Strategy::random : settings.strategy;
  // A random search loses nothing by taking the order of those that share its builds. Models learn more from each other
  // if they start apart, and then meet at each other's best configs.
  const std::string subject =
      strategy == Strategy::random ? problem_as_compiled(instance, space, facts) : facts.problem;
  // Not the search's id: the same campaign must try the same configs in any store.
  const Hash order = Hasher{}.add(std::to_string(settings.seed)).add(subject).add(instance.solver().id).finish();
  const Proposer::Plan plan{strategy, seed_from(order), store::first_configs(tx, id),
                            facts.planned ? facts.planned : settings.max_configs};
  Proposer proposer{space, plan, store::issued_configs(tx, id)};
  Scoreboard board{facts.default_config};
  for (const Observation& observation : store::observations(tx, id)) board.add(observation);
  Advisor advisor{std::bind_front(make_model, solver(tx, facts.bundle), Problem::from_key(facts.problem),
                                  target(tx, facts.target), space, plan.seed)};
  ActiveSearch search{std::move(facts),    settings,           std::move(instance),
                      std::move(proposer), plan.first,         store::equivalent_searches(tx, id),
                      std::move(board),    std::move(advisor), store::costs_of(tx, id)};
  search.is_unlisted = kind.is_library() && listed.empty();
  search.last_use = ++uses_;
  return searches_.emplace(id, std::move(search)).first->second;
}

void Cache::trim() {
  // A model may hold some megabytes. A farm works on about as many searches as it has devices.
  constexpr std::size_t most_searches = 2048;
  if (searches_.size() <= most_searches) return;
  std::vector<std::uint64_t> uses;
  for (const auto& [id, search] : searches_) uses.push_back(search.last_use);
  std::ranges::sort(uses);
  std::erase_if(searches_, [&](const auto& entry) { return entry.second.last_use < uses[uses.size() / 4]; });
}

}  // namespace tunefarm
