#include <algorithm>
#include <bit>
#include <unordered_map>

#include "spec/space/space.h"

namespace tunefarm {

// Counts by backtracking, with two savings.
// - Axes that no open constraint ties together are counted apart and multiplied. That is tried again after each
//   choice, since giving one axis a value often cuts the rest in two.
// - What is left to count depends on the choices so far only through the finished parts of the open constraints, such
//   as a + b in a + b + c < 9. So counts are remembered by the values of those parts.
class Space::Counter {
 public:
  Counter(const Space& space, std::uint64_t enough, std::uint64_t max_steps)
      : space_{space}, enough_{enough}, steps_left_{max_steps} {}

  std::optional<std::uint64_t> run() {
    if (space_.size_ == 0) return 0;
    Axes open;
    for (std::size_t axis = 0; axis < space_.axes_.size(); ++axis) {
      space_.point_[axis] = 0;
      if (length(axis) > 1) open.push_back(axis);
    }
    Constraints pending;
    for (Constraint& constraint : space_.constraints_) {
      if (reads_any(constraint, open)) {
        pending.push_back(&constraint);
      } else if (!space_.holds(constraint)) {
        return 0;
      }
    }
    std::vector<Step> steps = plan(std::move(open), pending);
    const std::uint64_t total = product(steps);
    // A count that was cut short is still a lower bound.
    return cut_short_ && total < enough_ ? std::nullopt : std::optional{total};
  }

 private:
  using Axes = std::vector<std::size_t>;
  using Constraints = std::vector<Constraint*>;

  // Fewer points are counted sooner than they are looked up.
  static constexpr Index fewest_points_to_remember = 16;
  static constexpr std::size_t memory_bytes = 16 << 20;
  static constexpr std::size_t bytes_beside_each_key = 96;

  struct FinishedPart {
    Constraint* constraint;
    IncrementalExpression::Part part;
  };

  struct Step {
    std::size_t axis = 0;
    Constraints decided;  // Once this axis has a value.
    std::vector<Step> independent_rest;
    bool remembers = false;
    std::vector<FinishedPart> context;
    std::unordered_map<std::string, std::uint64_t> counts;  // By the values of the context.
  };

  [[nodiscard]] std::size_t length(std::size_t axis) const { return space_.axes_[axis].values.size(); }

  static bool reads(const Constraint& constraint, std::size_t axis) {
    return std::ranges::count(constraint.uses, axis, &Use::axis) > 0;
  }

  static bool reads_any(const Constraint& constraint, const Axes& axes) {
    return std::ranges::any_of(axes, [&](std::size_t axis) { return reads(constraint, axis); });
  }

  // Moves the last of `open`, and all that the constraints tie to it, into a group.
  static Axes take_group(Axes& open, const Constraints& pending) {
    Axes group{open.back()};
    open.pop_back();
    for (std::size_t i = 0; i < group.size(); ++i) {
      for (const Constraint* constraint : pending) {
        if (!reads(*constraint, group[i])) continue;
        const auto tied = std::ranges::partition(open, [&](std::size_t axis) { return !reads(*constraint, axis); });
        group.insert(group.end(), tied.begin(), tied.end());
        open.erase(tied.begin(), tied.end());
      }
    }
    return group;
  }

  // The axis that most constraints read prunes and separates the most. Of equals, the one that is written first
  // finishes parts the soonest.
  static std::size_t first_of(const Axes& group, const Constraints& pending) {
    return std::ranges::max(group, {}, [&](std::size_t axis) {
      std::pair<int, std::ptrdiff_t> rank;
      for (const Constraint* constraint : pending) {
        const auto use = std::ranges::find(constraint->uses, axis, &Use::axis);
        if (use != constraint->uses.end()) rank = {rank.first + 1, rank.second - (use - constraint->uses.begin())};
      }
      return rank;
    });
  }

  static std::vector<FinishedPart> context_of(const Axes& group, const Constraints& pending) {
    std::vector<FinishedPart> context;
    for (Constraint* constraint : pending) {
      std::vector<std::size_t> open_slots;
      for (const Use& use : constraint->uses) {
        if (std::ranges::count(group, use.axis) > 0) open_slots.push_back(use.slot);
      }
      for (const auto part : constraint->expression.parts_without(open_slots)) context.push_back({constraint, part});
    }
    return context;
  }

  [[nodiscard]] std::vector<Step> plan(Axes open, const Constraints& pending) const {
    std::vector<Step> steps;
    while (!open.empty()) {
      Axes group = take_group(open, pending);
      Index points = 1;
      for (const std::size_t axis : group) points *= length(axis);
      Step step{.axis = first_of(group, pending), .remembers = points >= fewest_points_to_remember};
      if (step.remembers) step.context = context_of(group, pending);
      std::erase(group, step.axis);
      Constraints later;
      for (Constraint* constraint : pending) {
        if (reads_any(*constraint, group)) {
          later.push_back(constraint);
        } else if (reads(*constraint, step.axis)) {
          step.decided.push_back(constraint);
        }
      }
      step.independent_rest = plan(std::move(group), later);
      steps.push_back(std::move(step));
    }
    return steps;
  }

  // Nothing if a part has no value.
  std::optional<std::string> key_of(const Step& step) {
    std::string key;
    for (const auto& [constraint, part] : step.context) {
      constraint->move_to(space_.point_, space_.axes_);
      const std::optional<Value> value = constraint->expression.value_of(part);
      if (!value) return std::nullopt;
      // Equal strings have one address.
      const auto bits = value->is_integer()  ? value->integer()
                        : value->is_string() ? std::bit_cast<std::int64_t>(&value->string())
                                             : std::bit_cast<std::int64_t>(value->real());
      key.append(reinterpret_cast<const char*>(&bits), sizeof bits).push_back(static_cast<char>(value->kind()));
    }
    return key;
  }

  std::uint64_t product(std::vector<Step>& steps) {
    std::uint64_t total = 1;
    for (Step& step : steps) {
      if (total > 0) total = std::min(total * (step.remembers ? remembered_sum(step) : sum(step)), enough_);
    }
    return total;
  }

  std::uint64_t remembered_sum(Step& step) {
    std::optional<std::string> key = key_of(step);
    if (!key) return sum(step);
    if (const auto known = step.counts.find(*key); known != step.counts.end()) return known->second;
    const std::uint64_t total = sum(step);
    if (bytes_used_ < memory_bytes) {
      bytes_used_ += key->capacity() + bytes_beside_each_key;
      step.counts.emplace(std::move(*key), total);
    }
    return total;
  }

  std::uint64_t sum(Step& step) {
    const std::size_t positions = length(step.axis);
    if (step.decided.empty() && step.independent_rest.empty()) return positions;
    const auto holds = [&](Constraint* constraint) { return space_.holds(*constraint); };
    std::uint64_t total = 0;
    for (std::size_t position = 0; position < positions && total < enough_; ++position) {
      cut_short_ = steps_left_ == 0;
      if (cut_short_) break;
      --steps_left_;
      space_.point_[step.axis] = position;
      if (std::ranges::all_of(step.decided, holds)) total += product(step.independent_rest);
    }
    return total;
  }

  const Space& space_;
  std::uint64_t enough_;
  std::uint64_t steps_left_;
  std::size_t bytes_used_ = 0;
  bool cut_short_ = false;
};

std::optional<std::uint64_t> Space::count(std::uint64_t enough, std::uint64_t max_steps) const {
  if (listed_) return std::min<std::uint64_t>(listed_->size(), enough);
  return Counter{*this, enough, max_steps}.run();
}

}  // namespace tunefarm
