#include "search/proposer.h"

#include <algorithm>

namespace tunefarm {
namespace {

// About a tenth of a second, for which the coordinator answers nobody else.
constexpr int steps_for_each_call = 500'000;

// A vast space with almost nothing valid would otherwise be searched for years.
constexpr std::uint64_t give_up_misses = 200'000'000;

// How many points the random order runs over. A listed space may be a vanishing share of its product.
std::uint64_t points_of(const Space& space) { return space.listed().empty() ? space.size() : space.listed().size(); }

// `base`, with the values of `other` on about this many axes.
Space::Index blend(const Space& space, Space::Index base, Space::Index other, std::size_t changes, Random& random) {
  Space::Index blended = 0;
  Space::Index stride = space.size();
  for (const Axis& axis : space.axes()) {
    stride /= axis.values.size();
    const Space::Index from = random.below(space.axes().size()) < changes ? other : base;
    blended += from / stride % axis.values.size() * stride;
  }
  return blended;
}

}  // namespace

Proposer::Proposer(Space space, const Plan& plan, const std::vector<std::string>& issued)
    : space_{std::move(space)},
      strategy_{plan.strategy},
      order_{points_of(space_), plan.seed},
      random_{plan.seed},
      most_{std::min<std::uint64_t>(space_.size(), plan.most.value_or(INT64_MAX))} {
  for (const std::string& config : issued) {
    // `tunefarm model` may have measured a config that is outside this search's space.
    if (const auto index = space_.find(config)) taken_.insert(*index);
  }
  issued_ = taken_.size();
  enqueue(plan.first);
}

void Proposer::enqueue(const std::vector<std::string>& configs) {
  for (const std::string& config : configs) {
    if (const std::optional<Space::Index> index = space_.find(config)) enqueue(*index);
  }
}

void Proposer::enqueue(Space::Index index) {
  if (!taken_.contains(index) && std::ranges::count(queue_, index) == 0) queue_.push_back(index);
}

void Proposer::improvise(const std::vector<std::string>& leaders, std::size_t count) {
  constexpr std::size_t tries_for_each = 64;
  const std::size_t full = queue_.size() + count;
  for (std::size_t tries = 0; tries < tries_for_each * count && queue_.size() < full; ++tries) {
    const Space::Index point = random_.below(points_of(space_));
    Space::Index index = space_.listed().empty() ? point : space_.listed()[point];
    if (const auto leader = leaders.empty() ? std::nullopt : space_.find(leaders[random_.below(leaders.size())])) {
      // The more tries have failed, the further it goes.
      index = blend(space_, *leader, index, 2 + tries / (8 * count), random_);
    }
    if (space_.is_valid(index)) enqueue(index);
  }
}

std::size_t Proposer::shortage(std::size_t count) const {
  if (strategy_ != Strategy::model || position_ >= space_.size()) return 0;
  const std::size_t wanted = std::min<std::uint64_t>(count, remaining());
  return wanted - std::min(wanted, queue_.size());
}

void Proposer::offer(const std::vector<std::string>& configs, bool are_last) {
  enqueue(configs);
  if (are_last) position_ = space_.size();
}

std::vector<std::string> Proposer::issued_and_queued() const {
  std::vector<Space::Index> indices{taken_.begin(), taken_.end()};
  indices.insert(indices.end(), queue_.begin(), queue_.end());
  std::ranges::sort(indices);
  std::vector<std::string> configs;
  for (const Space::Index index : indices) configs.push_back(serialize(space_.at(index)));
  return configs;
}

bool Proposer::exhausted() const {
  const std::uint64_t end = strategy_ == Strategy::random ? points_of(space_) : space_.size();
  return remaining() == 0 || (queue_.empty() && position_ >= end) || misses_in_a_row_ >= give_up_misses;
}

std::uint64_t Proposer::remaining() const { return most_ - std::min<std::uint64_t>(most_, issued_); }

std::optional<Space::Index> Proposer::step() {
  if (!queue_.empty()) {
    const Space::Index index = queue_.front();
    queue_.pop_front();
    return index;
  }
  if (strategy_ == Strategy::random) {
    const Space::Index index = order_(position_++);
    if (!space_.listed().empty()) return space_.listed()[index];
    return space_.is_valid(index) ? std::optional{index} : std::nullopt;
  }
  const Space::Index index = position_;
  position_ = space_.skip_invalid(index);
  return position_ == index ? std::optional{position_++} : std::nullopt;
}

std::vector<std::string> Proposer::propose(std::size_t count) {
  std::vector<std::string> configs;
  for (int steps = 0; steps < steps_for_each_call && configs.size() < count && !exhausted(); ++steps) {
    const bool is_queued = !queue_.empty();
    if (strategy_ == Strategy::model && !is_queued) break;
    const std::optional<Space::Index> index = step();
    misses_in_a_row_ = index ? 0 : misses_in_a_row_ + 1;
    if (!index || taken_.contains(*index)) continue;
    if (is_queued) taken_.insert(*index);
    ++issued_;
    configs.push_back(serialize(space_.at(*index)));
  }
  return configs;
}

}  // namespace tunefarm
