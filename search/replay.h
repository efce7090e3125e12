#pragma once

#include "search/model/model.h"
#include "search/recording/recording.h"
#include "spec/campaign/campaign.h"

// The farm's search on a recorded space. The strategy is told a config's time only after it has proposed that config.
namespace tunefarm {

struct ReplayPlan {
  Strategy strategy = Strategy::model;
  std::uint64_t seed = 0;
  std::size_t budget = 100;   // Configs in all, failed ones too.
  std::size_t batch = 4;      // Configs that are proposed before any of their times is known. At least 1.
  std::vector<Prior> priors;  // For the model.
};

struct Replayed {
  std::vector<const Recording::Row*> tried;  // Distinct, in order: the budget's worth, or the whole space.
  std::optional<std::size_t> converged_at;   // How many had been tried when the model would first have stopped.

  // The fastest of the first `count`; null if they all failed.
  [[nodiscard]] const Recording::Row* best(std::size_t count = SIZE_MAX) const;
};

// The same arguments give the same result, which points into `recording`.
Replayed replay_search(const Recording& recording, const ReplayPlan& plan);

// The optimum's time over that of `found`, and so at most 1. It is 0 if nothing was found.
double share_of_optimum(const Recording& recording, const Recording::Row* found);

Finding finding_of(const Recording::Row& row);

// All of `other`, with its perf configs spelt as `recording` would. Throws InputError unless the two have the same
// parameters, in any order, or if they are the same recording, in any format.
Prior as_prior(const Recording& other, const Recording& recording);

}  // namespace tunefarm
