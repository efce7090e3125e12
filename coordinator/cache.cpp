#include "coordinator/cache.h"

#include "common/solver/manifest.h"
#include "coordinator/search/suspicion.h"
#include "coordinator/store/rechecks.h"
#include "coordinator/store/trials.h"

namespace tunefarm {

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
  if (const auto found = searches_.find(id); found != searches_.end()) return found->second;
  store::Search facts = store::get_search(tx, id);
  const CampaignSettings settings = store::get_settings(tx, facts.campaign);
  Instance instance{solver(tx, facts.bundle), Problem::from_key(facts.problem), target(tx, facts.target)};
  // Not the search's id: the same campaign must try the same configs in any store.
  const Hash order = Hasher{}.add(std::to_string(settings.seed)).add(facts.problem).add(instance.solver().id).finish();
  const Proposer::Plan plan{settings.strategy, seed_from(order), store::first_configs(tx, id),
                            facts.planned ? facts.planned : settings.max_configs};
  Proposer proposer{instance.space(), plan, store::issued_configs(tx, id)};
  Scoreboard board{facts.default_config};
  for (const Observation& observation : store::observations(tx, id)) board.add(observation);
  // Times for one unit of work have no such bound.
  const Millis least = instance.solver().work ? Millis{0} : least_possible_time(instance.tensors());
  ActiveSearch search{
      std::move(facts), settings, std::move(instance), std::move(proposer), store::equivalent_searches(tx, id),
      std::move(board), least};
  return searches_.emplace(id, std::move(search)).first->second;
}

}  // namespace tunefarm
