#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spec/expression/incremental.h"

namespace tunefarm {

struct Axis {
  std::string name;
  std::vector<Value> values;
};

// The Cartesian product of some axes, less the points that break a constraint. It need not be listed: a point is
// found from its index, in which the last axis varies fastest. A constraint that has no value at a point (division by
// zero) excludes it. Not safe to share between threads, even when const.
class Space {
 public:
  using Index = std::uint64_t;

  // `fixed` holds the other names that the constraints use. Throws InputError for more than 2^62 points.
  Space(std::vector<Axis> axes, const std::vector<Expression>& constraints, const Scope& fixed);

  // The same axes, with exactly these points valid. Copies share the list.
  [[nodiscard]] Space only(std::vector<Index> points) const;
  // The valid points in ascending order, if the space was made by `only`; else none. They may be so few beside the
  // product that a random index never hits one.
  [[nodiscard]] std::span<const Index> listed() const { return listed_ ? *listed_ : std::span<const Index>{}; }

  [[nodiscard]] const std::vector<Axis>& axes() const { return axes_; }
  // Of the product, valid or not.
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Config at(Index index) const;
  [[nodiscard]] bool is_valid(Index index) const;

  // The index of a perf config, if every value is on its axis. The point may still be invalid.
  [[nodiscard]] std::optional<Index> find(std::string_view perf_config) const;

  // `index` if it is valid. Otherwise a later index, or `size()`, such that nothing valid lies between.
  [[nodiscard]] Index skip_invalid(Index index) const;

  // Nothing if there is none, or if `max_steps` calls of `skip_invalid` do not reach it.
  [[nodiscard]] std::optional<Config> first_valid(std::uint64_t max_steps) const;

  // The number of valid points, or `enough` if there are more. Nothing if that takes over `max_steps` assignments.
  [[nodiscard]] std::optional<std::uint64_t> count(std::uint64_t enough, std::uint64_t max_steps) const;

 private:
  // For each axis, the position of a value on it.
  using Point = std::vector<std::size_t>;

  struct Use {
    std::size_t slot = 0;
    std::size_t axis = 0;
    std::size_t position = SIZE_MAX;  // Of the value that the slot holds.
  };
  struct Constraint {
    IncrementalExpression expression;
    std::vector<Use> uses;
    std::size_t axes_needed = 0;  // It can be decided once this many leading axes have values.

    void move_to(const Point& point, const std::vector<Axis>& axes) {
      for (Use& use : uses) {
        if (use.position == point[use.axis]) continue;
        use.position = point[use.axis];
        expression.set(use.slot, axes[use.axis].values[use.position]);
      }
    }
  };
  class Counter;

  // At `point_`.
  [[nodiscard]] bool holds(Constraint& constraint) const {
    constraint.move_to(point_, axes_);
    return constraint.expression.holds();
  }
  void decode(Index index) const;

  std::vector<Axis> axes_;
  std::vector<Index> strides_;
  Index size_ = 1;
  mutable std::vector<Constraint> constraints_;  // By `axes_needed`.
  mutable Point point_;
  std::shared_ptr<const std::vector<Index>> listed_;
};

// The space of exactly these perf configs, of which there is at least one. Its axes are their fields. Where configs
// differ in their number of fields, or the product would be too large, the last axis takes in the rest of the text.
Space space_of(const std::vector<std::string>& perf_configs);

// For an empty space: the positions of some constraints that leave no point between them, and of which none can be
// spared. One that takes over `max_steps` to judge is kept.
std::vector<std::size_t> conflicting_constraints(const std::vector<Axis>& axes,
                                                 const std::vector<Expression>& constraints, const Scope& fixed,
                                                 std::uint64_t max_steps);

}  // namespace tunefarm
