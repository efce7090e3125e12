#pragma once

#include <map>
#include <memory>

#include "coordinator/store/searches.h"
#include "search/advisor.h"
#include "search/proposer.h"
#include "search/scheduling.h"
#include "search/scoreboard.h"
#include "spec/solver/instance.h"

namespace tunefarm {

struct ActiveSearch {
  store::Search facts;
  CampaignSettings settings;
  Instance instance;
  Proposer proposer;
  std::vector<std::string> first_configs;  // The default, and those of the records that it checks again.
  std::vector<SearchId> equivalents;
  Scoreboard board;
  Advisor advisor;
  Costs costs;
  std::size_t priors_due = 0;  // The number of findings at which priors are read again.
  bool has_inherited = false;
  bool has_converged = false;
  bool is_unlisted = false;  // Its solver is a library's, and the store has no list of its configs.
  std::uint64_t last_use = 0;

  // Adds a trial that has been stored, perhaps by a deferred write.
  std::optional<AnchorCheck> observe(sql::Transaction& tx, const Observation& seen);

  // Whether configs that use scratch memory are measured last. Not under a model, which needs every time promptly.
  [[nodiscard]] bool defers_scratch() const { return proposer.strategy() != Strategy::model; }
};

// What the coordinator keeps in memory. All of it is rebuilt from the store on demand, so a restart loses nothing.
class Cache {
 public:
  std::shared_ptr<const Solver> solver(sql::Transaction& tx, const Hash& bundle);
  const Target& target(sql::Transaction& tx, TargetId id);
  // Valid until it is forgotten.
  ActiveSearch& search(sql::Transaction& tx, SearchId id);
  // Null unless it is in memory.
  [[nodiscard]] const ActiveSearch* find(SearchId id) const {
    const auto found = searches_.find(id);
    return found == searches_.end() ? nullptr : &found->second;
  }

  // Forgets the searches that were used least lately, if there are too many.
  void trim();
  void forget(SearchId id) { searches_.erase(id); }
  void forget_searches() { searches_.clear(); }

  // After a rollback, the searches used since `mark` may be ahead of the store, and must be forgotten.
  [[nodiscard]] std::uint64_t mark() const { return uses_; }
  void forget_used_since(std::uint64_t mark) {
    std::erase_if(searches_, [&](const auto& entry) { return entry.second.last_use > mark; });
  }

 private:
  std::map<Hash, std::shared_ptr<const Solver>> solvers_;
  std::map<TargetId, Target> targets_;
  std::map<SearchId, ActiveSearch> searches_;
  std::uint64_t uses_ = 0;
};

}  // namespace tunefarm
