#pragma once

#include <map>
#include <memory>

#include "common/solver/instance.h"
#include "coordinator/search/proposer.h"
#include "coordinator/search/scoreboard.h"
#include "coordinator/store/searches.h"

namespace tunefarm {

struct ActiveSearch {
  store::Search facts;
  CampaignSettings settings;
  Instance instance;
  Proposer proposer;
  std::vector<SearchId> equivalents;
  Scoreboard board;
  Millis least_possible_time{};
};

// What the coordinator keeps in memory. All of it is rebuilt from the store on demand, so a restart loses nothing.
class Cache {
 public:
  std::shared_ptr<const Solver> solver(sql::Transaction& tx, const Hash& bundle);
  const Target& target(sql::Transaction& tx, TargetId id);
  // Valid until it is forgotten.
  ActiveSearch& search(sql::Transaction& tx, SearchId id);

  void forget(SearchId id) { searches_.erase(id); }
  // For after a rollback: a proposer or a scoreboard may be ahead of the store.
  void forget_searches() { searches_.clear(); }

 private:
  std::map<Hash, std::shared_ptr<const Solver>> solvers_;
  std::map<TargetId, Target> targets_;
  std::map<SearchId, ActiveSearch> searches_;
};

}  // namespace tunefarm
