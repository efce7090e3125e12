#include "spec/space/space.h"

#include <algorithm>
#include <set>

#include "common/base/text.h"

namespace tunefarm {
namespace {

// At most `count`, of which the last has the rest of the text.
std::vector<std::string_view> fields_of(std::string_view perf_config, std::size_t count) {
  std::vector<std::string_view> fields = split(perf_config, ',');
  if (fields.size() <= count) return fields;
  fields.resize(count);
  fields.back() = {fields.back().begin(), perf_config.end()};
  return fields;
}

std::vector<Axis> axes_of(const std::vector<std::string>& perf_configs, std::size_t count) {
  std::vector<std::set<std::string_view>> columns(count);
  for (const std::string& config : perf_configs) {
    for (std::size_t at = 0; const std::string_view field : fields_of(config, count)) columns[at++].insert(field);
  }
  const auto is_number = [](std::string_view text) {
    const auto number = parse_number<std::int64_t>(text);
    return number && std::to_string(*number) == text;
  };
  std::vector<Axis> axes;
  for (const std::set<std::string_view>& column : columns) {
    std::vector<Value>& values = axes.emplace_back(fmt::format("field_{}", axes.size())).values;
    const bool has_numbers = std::ranges::all_of(column, is_number);
    for (const std::string_view text : column) values.push_back(has_numbers ? Value::parse(text) : Value{text});
    if (has_numbers) std::ranges::sort(values, {}, &Value::integer);
  }
  return axes;
}

}  // namespace

Space::Space(std::vector<Axis> axes, const std::vector<Expression>& constraints, const Scope& fixed)
    : axes_{std::move(axes)}, strides_(axes_.size()), point_(axes_.size()) {
  for (std::size_t axis = axes_.size(); axis-- > 0;) {
    strides_[axis] = size_;
    if (__builtin_mul_overflow(size_, axes_[axis].values.size(), &size_) || size_ > Index{1} << 62) {
      throw InputError{"the parameters have more than 2^62 combinations; remove some values"};
    }
  }
  for (const Expression& expression : constraints) {
    Constraint constraint{.expression = {expression, fixed}};
    for (std::size_t slot = 0; const std::string& name : expression.names()) {
      const auto axis = static_cast<std::size_t>(std::ranges::find(axes_, name, &Axis::name) - axes_.begin());
      if (axis < axes_.size()) {
        constraint.uses.push_back({.slot = slot, .axis = axis});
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

Space Space::only(std::vector<Index> points) const {
  std::ranges::sort(points);
  points.erase(std::ranges::unique(points).begin(), points.end());
  if (!points.empty() && points.back() >= size_) throw Error{"the point {} is outside its space", points.back()};
  Space space{axes_, {}, {}};
  space.listed_ = std::make_shared<const std::vector<Index>>(std::move(points));
  return space;
}

void Space::decode(Index index) const {
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    point_[axis] = index / strides_[axis];
    index %= strides_[axis];
  }
}

Config Space::at(Index index) const {
  decode(index);
  Config config;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) config.push_back(axes_[axis].values[point_[axis]]);
  return config;
}

bool Space::is_valid(Index index) const { return index < size_ && skip_invalid(index) == index; }

Space::Index Space::skip_invalid(Index index) const {
  if (index >= size_) return size_;
  if (listed_) {
    const auto next = std::ranges::lower_bound(*listed_, index);
    return next == listed_->end() ? size_ : *next;
  }
  decode(index);
  for (Constraint& constraint : constraints_) {
    if (holds(constraint)) continue;
    // Every point that shares the axes this constraint reads fails it too.
    const Index run = constraint.axes_needed == 0 ? size_ : strides_[constraint.axes_needed - 1];
    return (index / run + 1) * run;
  }
  return index;
}

std::optional<Config> Space::first_valid(std::uint64_t max_steps) const {
  for (Index index = 0; max_steps > 0 && index < size_; --max_steps) {
    const Index next = skip_invalid(index);
    if (next == index) return at(index);
    index = next;
  }
  return std::nullopt;
}

std::optional<Space::Index> Space::find(std::string_view perf_config) const {
  if (axes_.empty()) return perf_config.empty() ? std::optional<Index>{0} : std::nullopt;
  const std::vector<std::string_view> fields = fields_of(perf_config, axes_.size());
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

Space space_of(const std::vector<std::string>& perf_configs) {
  std::size_t count = SIZE_MAX;
  for (const std::string& config : perf_configs)
    count = std::min<std::size_t>(count, std::ranges::count(config, ',') + 1);
  const auto is_too_large = [](const std::vector<Axis>& axes) {
    double points = 1;
    for (const Axis& axis : axes) points *= static_cast<double>(axis.values.size());
    return points > 0x1p62;
  };
  std::vector<Axis> axes = axes_of(perf_configs, count);
  while (is_too_large(axes)) axes = axes_of(perf_configs, --count);
  const Space product{std::move(axes), {}, {}};
  std::vector<Space::Index> points;
  for (const std::string& config : perf_configs) points.push_back(product.find(config).value());
  return product.only(std::move(points));
}

std::vector<std::size_t> conflicting_constraints(const std::vector<Axis>& axes,
                                                 const std::vector<Expression>& constraints, const Scope& fixed,
                                                 std::uint64_t max_steps) {
  for (std::size_t at = 0; at < constraints.size(); ++at) {
    if (Space{axes, {constraints[at]}, fixed}.count(1, max_steps) == 0) return {at};
  }
  std::vector<Expression> kept = constraints;
  std::vector<std::size_t> positions;
  for (std::size_t at = constraints.size(); at-- > 0;) {
    std::vector<Expression> others = kept;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(at));
    if (Space{axes, others, fixed}.count(1, max_steps) == 0) {
      kept = std::move(others);
    } else {
      positions.insert(positions.begin(), at);
    }
  }
  return positions;
}

}  // namespace tunefarm
