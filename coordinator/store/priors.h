#pragma once

#include "coordinator/store/searches.h"
#include "search/model/model.h"

// What other searches of the same solver have found.
namespace tunefarm::store {

struct Relative {
  SearchId search{};
  std::string problem;
  bool same_target = false;
  bool same_source = false;
};

// Searches of the solver, in any version with the same parameters, that have timed a few configs: the latest of the
// same problem, and the latest of all. A CPU's or a recording's never guide a GPU's, nor the other way round.
std::vector<Relative> relatives(sql::Transaction& tx, SearchId search);

// The fastest, if there are very many.
std::vector<Finding> findings(sql::Transaction& tx, SearchId search);

}  // namespace tunefarm::store
