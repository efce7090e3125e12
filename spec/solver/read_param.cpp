#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "common/base/text.h"
#include "spec/solver/reader.h"

namespace tunefarm::manifest {
namespace {

bool has_lone_colon(std::string_view text) {
  for (std::size_t at = text.find(':'); at != std::string_view::npos; at = text.find(':', at + 2)) {
    if (!text.substr(at).starts_with("::")) return true;
  }
  return false;
}

Value checked_value(const Value& value, const Toml& where, std::set<std::string>& seen) {
  const std::string text = value.text();
  if (text.empty() || trim(text) != text || text.find_first_of(",;=\\\r\n\0", 0, 7) != std::string::npos ||
      has_lone_colon(text)) {
    where.fail(
        fmt::format("{:?} cannot stand in a perf config; a value is not empty, has none of ,;=\\, no lone colon and no "
                    "line break, and has no "
                    "white space at its ends",
                    text));
  }
  // 2 and 2.0 are one value, and 2 and "2" have one spelling.
  if (!seen.insert(text.ends_with(".0") ? text.substr(0, text.size() - 2) : text).second) {
    where.fail(fmt::format("{} is listed twice; remove one", text));
  }
  return value;
}

std::vector<Value> read_values(const Toml& source, std::set<std::string>& seen) {
  std::vector<Value> values;
  if (source.is_string()) {
    for (const Value& value : Names{}.expression(source).evaluate_list({}))
      values.push_back(checked_value(value, source, seen));
  } else {
    for (const Toml& element : source.list()) values.push_back(checked_value(element.scalar(), element, seen));
  }
  return values;
}

// Expressions have no escapes, so an apostrophe is joined on.
std::string string_literal(std::string_view text) {
  const std::vector<std::string_view> pieces = split(text, '\'');
  return fmt::format("'{}'", fmt::join(pieces, "' + \"'\" + '"));
}

Expression read_default(const Toml& source, const ParamSpec& param, const Names& names) {
  std::vector<Value> all = param.values;
  all.insert(all.end(), param.spare.begin(), param.spare.end());
  const auto is_listed = [&](const Value& value) { return std::ranges::find(all, value) != all.end(); };
  const auto refuse = [&](const Value& value) {
    source.fail(fmt::format("{} is not among the values of {}: {}", value.text(), param.name,
                            shorten(join(strings_of(all, &Value::text), ", "), 200)));
  };
  if (source.is_string()) {
    const std::string& text = source.string();
    if (is_listed(text)) return names.expression(string_literal(text), source);
    if (all.front().is_string() && is_identifier(text) && !contains(names.usable(), text)) refuse(text);
  }
  Expression expression = names.expression(source);
  if (expression.names().empty()) {
    if (const Value value = expression.evaluate(Scope{}); !is_listed(value)) refuse(value);
  }
  return expression;
}

}  // namespace

ParamSpec read_param(const Toml& table, const Names& names) {
  std::set<std::string> seen;
  ParamSpec param{.name = table.at("name").string(), .values = read_values(table.at("values"), seen)};
  if (param.values.empty()) table.at("values").fail("list at least one value");
  const Toml& listed = table.at("values");
  param.is_boolean = !listed.is_string() && std::ranges::all_of(listed.list(), &Toml::is_boolean);
  if (const Toml* spare = table.find("spare")) param.spare = read_values(*spare, seen);
  if (const Toml* source = table.find("default")) param.default_value = read_default(*source, param, names);
  return param;
}

}  // namespace tunefarm::manifest
