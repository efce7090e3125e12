#include <set>

#include "common/base/text.h"
#include "spec/t1/parts.h"

namespace tunefarm::t1 {
namespace {

// Type is not consulted: real files give floats the type int.
std::vector<Value> read_values(const Entry& param) {
  const Entry source = param.at("Values");
  std::vector<Value> listed;
  if (source.is_list()) {
    for (const Entry& element : param.list("Values")) listed.push_back(element.scalar());
  } else {
    listed = source.expression().evaluate_list({{"true", 1}, {"false", 0}});
  }
  if (listed.empty()) source.fail("list at least one value");

  // Lists that are joined with + may overlap.
  std::set<std::string> seen;
  std::vector<Value> values;
  for (const Value& value : listed) {
    const std::string text = value.text();
    if (seen.insert(text.ends_with(".0") ? text.substr(0, text.size() - 2) : text).second) values.push_back(value);
  }
  return values;
}

// Default is outside the schema, and often wrong, so one that is not a value is ignored.
std::optional<Value> read_default(const Entry& param, const std::vector<Value>& values) {
  const std::vector<Entry> given = param.list("Default");
  if (given.size() != 1 || given[0].is_list()) return std::nullopt;
  const Value written = given[0].scalar();
  const auto found = std::ranges::find_if(
      values, [&](const Value& value) { return value == written || value == Value::parse(written.text()); });
  return found != values.end() ? std::optional{*found} : std::nullopt;
}

Param read_param(const Entry& entry, const std::vector<std::string>& earlier) {
  const Entry name = entry.at("Name");
  if (!is_identifier(name.string())) name.fail("a parameter becomes a macro, so use only letters, digits and '_'");
  if (std::ranges::count(earlier, name.string()) > 0) name.fail(fmt::format("'{}' is listed twice", name.string()));
  Param param{.entry = entry, .axis = {name.string(), read_values(entry)}};
  param.default_value = read_default(entry, param.axis.values);
  return param;
}

constexpr std::uint64_t most_counting_steps = 5'000'000;

std::vector<Axis> axes_of(const SpaceSpec& spec) {
  std::vector<Axis> axes;
  for (const Param& param : spec.params) axes.push_back(param.axis);
  return axes;
}

std::vector<Expression> constraints_of(const SpaceSpec& spec) {
  std::vector<Expression> constraints;
  for (const Condition& condition : spec.conditions) constraints.push_back(condition.expression);
  return constraints;
}

}  // namespace

std::vector<std::string> SpaceSpec::names() const {
  return strings_of(params, [](const Param& param) { return param.axis.name; });
}

Space SpaceSpec::space() const { return {axes_of(*this), constraints_of(*this), {}}; }

std::optional<std::uint64_t> SpaceSpec::count() const { return space().count(INT64_MAX, most_counting_steps); }

void SpaceSpec::blame_conditions() const {
  const std::vector<std::size_t> culprits =
      conflicting_constraints(axes_of(*this), constraints_of(*this), {}, most_counting_steps);
  std::string others;
  for (const std::size_t at : std::span{culprits}.first(culprits.size() - 1))
    others += fmt::format(" together with {:?}", conditions[at].expression.text());
  const Condition& last = conditions[culprits.back()];
  last.entry.fail(fmt::format("no config meets {:?}{}; loosen it", last.expression.text(), others));
}

SpaceSpec read_space(const Entry& configuration_space) {
  constexpr std::size_t most_params = 500;
  const Entry params = configuration_space.at("TuningParameters");
  SpaceSpec spec;
  for (const Entry& entry : configuration_space.list("TuningParameters")) {
    if (spec.params.size() == most_params) params.fail(fmt::format("list at most {} parameters", most_params));
    spec.params.push_back(read_param(entry, spec.names()));
  }
  in_context(params.origin(), [&] { return spec.space(); });
  // A condition's Parameters may leave out names that it uses, and so is not read.
  const std::vector<std::string> known = spec.names();
  for (const Entry& condition : configuration_space.list("Conditions")) {
    const Entry text = condition.at("Expression");
    spec.conditions.emplace_back(Condition{text, text.expression()}).expression.check_names(known);
  }
  return spec;
}

}  // namespace tunefarm::t1
