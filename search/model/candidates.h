#pragma once

#include <unordered_set>
#include <vector>

#include "common/base/random.h"
#include "spec/space/space.h"

namespace tunefarm::surrogate {

using Index = Space::Index;
using IndexSet = std::unordered_set<Index>;

// Finds valid points of a space of any size, with bounded work in each call. The space must outlive it.
class Candidates {
 public:
  Candidates(const Space& space, std::uint64_t seed);

  // Up to `wanted` random points that are not in `seen`, to which they are added. It tries much harder for the first
  // `needed`.
  std::vector<Index> sample(std::size_t wanted, std::size_t needed, IndexSet& seen);

  // Likewise, points that differ from `centre` on one axis, and some that differ on two.
  std::vector<Index> neighbours(Index centre, IndexSet& seen);

  // Whether every valid point is known to be in `taken`.
  [[nodiscard]] bool all_among(const IndexSet& taken) const;

 private:
  [[nodiscard]] bool is_listed() const { return cursor_ >= space_.size(); }
  [[nodiscard]] Index moved(Index index, std::size_t axis, std::size_t position) const;
  void sweep(std::size_t enough, std::size_t steps);
  void draw(std::size_t wanted, std::size_t steps);

  const Space& space_;
  Random random_;
  std::vector<Index> strides_;
  std::vector<std::size_t> free_axes_;  // Those with more than one value.
  std::vector<Index> swept_;            // Every valid point below `cursor_`.
  Index cursor_ = 0;
  std::vector<Index> drawn_;  // Random valid points, kept since they may be hard to come by.
  std::uint64_t fruitless_steps_ = 0;
};

}  // namespace tunefarm::surrogate
