#include "search/model/candidates.h"

#include <algorithm>

namespace tunefarm::surrogate {
namespace {

// A space with fewer valid points is listed, which gives an even sample and shows when it is exhausted.
constexpr std::size_t most_listed = 16'384;
constexpr std::size_t most_drawn = 8'192;
constexpr std::size_t usual_steps = 20'000;
constexpr std::size_t extended_steps = 1'000'000;
// A vast space with almost nothing valid would otherwise be searched for years.
constexpr std::uint64_t give_up_steps = 200'000'000;

constexpr std::size_t most_moves_on_an_axis = 32;
constexpr std::size_t double_moves = 24;

// Shuffles only as much of `pool` as it reads.
void take_unseen(std::vector<Index>& pool, std::size_t wanted, Random& random, IndexSet& seen,
                 std::vector<Index>& taken) {
  for (std::size_t i = 0; i < pool.size() && taken.size() < wanted; ++i) {
    std::swap(pool[i], pool[i + random.below(pool.size() - i)]);
    if (seen.insert(pool[i]).second) taken.push_back(pool[i]);
  }
}

}  // namespace

Candidates::Candidates(const Space& space, std::uint64_t seed)
    : space_{space}, random_{seed}, strides_(space.axes().size()) {
  Index stride = 1;
  for (std::size_t axis = strides_.size(); axis-- > 0;) {
    strides_[axis] = stride;
    stride *= space.axes()[axis].values.size();
    if (space.axes()[axis].values.size() > 1) free_axes_.push_back(axis);
  }
  swept_.assign(space.listed().begin(), space.listed().end());
  if (!swept_.empty()) cursor_ = space.size();
}

void Candidates::sweep(std::size_t enough, std::size_t steps) {
  for (; steps > 0 && !is_listed() && swept_.size() < enough; --steps) {
    const Index next = space_.skip_invalid(cursor_);
    if (next == cursor_) swept_.push_back(cursor_);
    cursor_ = std::max(next, cursor_ + 1);
  }
}

// Plain rejection is even but may find nothing. Skipping on from an invalid point favours the points that follow long
// gaps, so it gets only the second half of the steps.
void Candidates::draw(std::size_t wanted, std::size_t steps) {
  constexpr std::size_t longest_run = 64;
  Index index = space_.size();
  for (std::size_t step = 0; step < steps && wanted > 0; ++step) {
    if (step < steps / 2 || step % longest_run == 0 || index >= space_.size()) index = random_.below(space_.size());
    const Index next = space_.skip_invalid(index);
    if (next == index) {
      (drawn_.size() < most_drawn ? drawn_.emplace_back() : drawn_[random_.below(most_drawn)]) = index;
      --wanted;
    }
    index = next == index ? space_.size() : next;
  }
}

std::vector<Index> Candidates::sample(std::size_t wanted, std::size_t needed, IndexSet& seen) {
  std::vector<Index> taken;
  if (wanted == 0) return taken;
  sweep(most_listed, usual_steps);
  if (!is_listed()) {
    draw(drawn_.size() < wanted ? wanted : wanted / 4, usual_steps);
    take_unseen(drawn_, wanted, random_, seen, taken);
    if (taken.size() >= needed) return taken;
    draw(wanted, extended_steps);
    take_unseen(drawn_, wanted, random_, seen, taken);
    if (taken.size() >= needed) return taken;
    sweep(seen.size() + most_listed, extended_steps);
  }
  take_unseen(swept_, wanted, random_, seen, taken);
  fruitless_steps_ = taken.empty() && needed > 0 ? fruitless_steps_ + 2 * extended_steps : 0;
  return taken;
}

Index Candidates::moved(Index index, std::size_t axis, std::size_t position) const {
  return index + (position - index / strides_[axis] % space_.axes()[axis].values.size()) * strides_[axis];
}

std::vector<Index> Candidates::neighbours(Index centre, IndexSet& seen) {
  std::vector<Index> found;
  const auto offer = [&](Index index) {
    if (!seen.contains(index) && space_.is_valid(index)) found.push_back(*seen.insert(index).first);
  };
  const auto moved_anywhere = [&](Index index, std::size_t axis) {
    return moved(index, axis, random_.below(space_.axes()[axis].values.size()));
  };
  for (const std::size_t axis : free_axes_) {
    const std::size_t size = space_.axes()[axis].values.size();
    const std::size_t here = centre / strides_[axis] % size;
    const std::size_t moves = std::min(size, most_moves_on_an_axis);
    const std::size_t first = std::min(here - std::min(here, moves / 2), size - moves);
    for (std::size_t position = first; position < first + moves; ++position) offer(moved(centre, axis, position));
  }
  // Constraints often tie two axes, so that neither can move alone.
  const std::size_t enough = found.size() + double_moves;
  for (std::size_t i = 0; !free_axes_.empty() && i < 8 * double_moves && found.size() < enough; ++i) {
    const Index halfway = moved_anywhere(centre, free_axes_[random_.below(free_axes_.size())]);
    offer(moved_anywhere(halfway, free_axes_[random_.below(free_axes_.size())]));
  }
  return found;
}

bool Candidates::all_among(const IndexSet& taken) const {
  return (is_listed() || fruitless_steps_ >= give_up_steps) &&
         std::ranges::all_of(swept_, [&](Index index) { return taken.contains(index); });
}

}  // namespace tunefarm::surrogate
