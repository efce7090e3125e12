#include "common/space.h"

#include <algorithm>
#include <ranges>

#include "common/text.h"

namespace tunefarm {

std::string serialize(const Config& config) {
  std::vector<std::string> values;
  for (const Value& value : config) values.push_back(value.text());
  return join(values, ",");
}

bool Space::Constraint::holds(const Config& point) const {
  for (const auto& [slot, axis] : slots_and_axes) frame[slot] = point[axis];
  try {
    return expression.evaluate(frame).truth();
  } catch (const ArithmeticError&) {
    return false;
  }
}

Space::Space(std::vector<Axis> axes, const std::vector<Expression>& constraints, const Scope& fixed)
    : axes_{std::move(axes)}, strides_(axes_.size()), point_(axes_.size()) {
  for (std::size_t axis = axes_.size(); axis-- > 0;) {
    strides_[axis] = size_;
    if (__builtin_mul_overflow(size_, axes_[axis].values.size(), &size_) || size_ > Index{1} << 62) {
      throw InputError{"the parameters have more than 2^62 combinations; remove some values"};
    }
  }
  for (const Expression& expression : constraints) {
    Constraint constraint{.expression = expression, .frame = expression.bind(fixed)};
    for (std::size_t slot = 0; const std::string& name : expression.names()) {
      const auto axis = static_cast<std::size_t>(std::ranges::find(axes_, name, &Axis::name) - axes_.begin());
      if (axis < axes_.size()) {
        constraint.slots_and_axes.emplace_back(slot, axis);
        constraint.axes_needed = std::max(constraint.axes_needed, axis + 1);
      } else if (!fixed.contains(name)) {
        expression.fail(fmt::format("'{}' has no value here", name));
      }
      ++slot;
    }
    constraints_.push_back(std::move(constraint));
  }
  std::ranges::stable_sort(constraints_, {}, &Constraint::axes_needed);
}

void Space::decode(Index index, Config& point) const {
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    point[axis] = axes_[axis].values[index / strides_[axis]];
    index %= strides_[axis];
  }
}

Config Space::at(Index index) const {
  Config config(axes_.size());
  decode(index, config);
  return config;
}

bool Space::is_valid(Index index) const { return index < size_ && skip_invalid(index) == index; }

Space::Index Space::skip_invalid(Index index) const {
  if (index >= size_) return size_;
  decode(index, point_);
  for (const Constraint& constraint : constraints_) {
    if (constraint.holds(point_)) continue;
    // Every point that shares the axes this constraint reads fails it too.
    const Index run = constraint.axes_needed == 0 ? size_ : strides_[constraint.axes_needed - 1];
    return (index / run + 1) * run;
  }
  return index;
}

std::optional<Space::Index> Space::find(std::string_view perf_config) const {
  if (axes_.empty()) return perf_config.empty() ? std::optional<Index>{0} : std::nullopt;
  const std::vector<std::string_view> fields = split(perf_config, ',');
  if (fields.size() != axes_.size()) return std::nullopt;
  Index index = 0;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    const std::vector<Value>& values = axes_[axis].values;
    const auto found = std::ranges::find(values, fields[axis], &Value::text);
    if (found == values.end()) return std::nullopt;
    index += static_cast<Index>(found - values.begin()) * strides_[axis];
  }
  return index;
}

// Counts by backtracking. Axes that no open constraint ties together are counted apart and multiplied, and that is
// tried again after each choice, since giving one axis a value often cuts the rest in two.
class Space::Counter {
 public:
  Counter(const Space& space, std::uint64_t enough, std::uint64_t max_steps)
      : space_{space}, enough_{enough}, steps_left_{max_steps} {}

  std::optional<std::uint64_t> run() {
    std::vector<std::size_t> open;
    for (std::size_t axis = 0; axis < space_.axes_.size(); ++axis) {
      const std::vector<Value>& values = space_.axes_[axis].values;
      if (values.size() == 1) {
        space_.point_[axis] = values[0];
      } else {
        open.push_back(axis);
      }
    }
    std::vector<const Constraint*> pending;
    for (const Constraint& constraint : space_.constraints_) {
      if (reads_any(constraint, open)) {
        pending.push_back(&constraint);
      } else if (!constraint.holds(space_.point_)) {
        return 0;
      }
    }
    const std::uint64_t total = product(plan(std::move(open), pending));
    // A count that was cut short is still a lower bound.
    return cut_short_ && total < enough_ ? std::nullopt : std::optional{total};
  }

 private:
  struct Step {
    std::size_t axis = 0;
    std::vector<const Constraint*> decided;  // Once this axis has a value.
    std::vector<Step> independent_rest;
  };

  static bool reads(const Constraint& constraint, std::size_t axis) {
    return std::ranges::any_of(constraint.slots_and_axes, [&](const auto& use) { return use.second == axis; });
  }

  static bool reads_any(const Constraint& constraint, const std::vector<std::size_t>& axes) {
    return std::ranges::any_of(axes, [&](std::size_t axis) { return reads(constraint, axis); });
  }

  // Moves the last of `open`, and all that the constraints tie to it, into a group.
  static std::vector<std::size_t> take_group(std::vector<std::size_t>& open,
                                             const std::vector<const Constraint*>& pending) {
    std::vector<std::size_t> group{open.back()};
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

  static std::vector<Step> plan(std::vector<std::size_t> open, const std::vector<const Constraint*>& pending) {
    std::vector<Step> steps;
    while (!open.empty()) {
      std::vector<std::size_t> group = take_group(open, pending);
      // The axis that most constraints read comes first: it prunes and separates the most.
      const auto uses = [&](std::size_t axis) {
        return std::ranges::count_if(pending, [&](const Constraint* each) { return reads(*each, axis); });
      };
      Step step{.axis = std::ranges::max(group, {}, uses)};
      std::erase(group, step.axis);
      std::vector<const Constraint*> later;
      for (const Constraint* constraint : pending) {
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

  std::uint64_t product(const std::vector<Step>& steps) {
    std::uint64_t total = 1;
    for (const Step& step : steps) {
      if (total > 0) total = std::min(total * sum(step), enough_);
    }
    return total;
  }

  std::uint64_t sum(const Step& step) {
    const std::vector<Value>& values = space_.axes_[step.axis].values;
    if (step.decided.empty() && step.independent_rest.empty()) return values.size();
    const auto holds = [&](const Constraint* constraint) { return constraint->holds(space_.point_); };
    std::uint64_t total = 0;
    for (const Value& value : values) {
      if (total >= enough_) break;
      cut_short_ = steps_left_ == 0;
      if (cut_short_) break;
      --steps_left_;
      space_.point_[step.axis] = value;
      if (std::ranges::all_of(step.decided, holds)) total += product(step.independent_rest);
    }
    return total;
  }

  const Space& space_;
  std::uint64_t enough_;
  std::uint64_t steps_left_;
  bool cut_short_ = false;
};

std::optional<std::uint64_t> Space::count(std::uint64_t enough, std::uint64_t max_steps) const {
  return Counter{*this, enough, max_steps}.run();
}

}  // namespace tunefarm
