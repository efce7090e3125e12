#include <algorithm>

#include "common/base/text.h"
#include "spec/solver/reader.h"

namespace tunefarm::manifest {

bool contains(std::span<const std::string> names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

void Names::check_free(const std::string& name, const Toml& where) const {
  constexpr std::size_t most_names = 1000;
  if (!is_identifier(name)) where.fail(fmt::format("'{}' is not a name; use letters, digits and '_'", name));
  if (name == workspace_name || contains(usable_, name) || contains(buffers_, name) || contains(params_, name)) {
    where.fail(fmt::format("the name '{}' is already in use; choose another", name));
  }
  if (usable_.size() + buffers_.size() + params_.size() >= most_names) {
    where.fail(fmt::format("a manifest may define at most {} names", most_names));
  }
}

void Names::define(const std::string& name, const Toml& where) {
  static const std::vector<std::string> keywords{"and", "or", "not", "if", "else", "in", "for", "True", "False"};
  check_free(name, where);
  if (contains(keywords, name)) where.fail(fmt::format("'{}' is a keyword in expressions; choose another name", name));
  usable_.push_back(name);
}

void Names::define_buffer(const std::string& name, const Toml& where) {
  check_free(name, where);
  buffers_.push_back(name);
}

void Names::define_param(const std::string& name, const Toml& where) {
  define(name, where);
  usable_.pop_back();
  params_.push_back(name);
}

void Names::add_device_names() {
  for (const auto& [name, value] : device_scope(Target{})) make_usable(name);
}

Expression Names::expression(std::string text, const Toml& where) const {
  Expression read{std::move(text), where.origin()};
  for (const std::string& name : read.names()) {
    if (contains(params_, name) && !contains(usable_, name)) {
      read.fail(fmt::format("the parameter '{}' has no value here; write this without it", name));
    }
  }
  read.check_names(usable_);
  return read;
}

Expression Names::expression(const Toml& value) const { return expression(value.scalar().text(), value); }

std::optional<Expression> Names::optional(const Toml& table, std::string_view key) const {
  const Toml* value = table.find(key);
  return value != nullptr ? std::optional{expression(*value)} : std::nullopt;
}

std::vector<Expression> Names::list(const Toml& table, std::string_view key) const {
  std::vector<Expression> all;
  for (const Toml& value : table.list_under(key)) all.push_back(expression(value));
  return all;
}

std::vector<NamedExpression> read_derived(const Toml& table, Names& names) {
  std::vector<NamedExpression> derived;
  for (const Toml& entry : table.entries_under("derived")) {
    derived.push_back({entry.key(), names.expression(entry)});
    names.define(entry.key(), entry);
  }
  return derived;
}

std::vector<NamedExpression> read_macros(const Toml& table, const Names& names) {
  std::vector<NamedExpression> macros;
  for (const Toml& entry : table.entries_under("macros")) {
    if (!is_identifier(entry.key())) entry.fail("a macro's name is made of letters, digits and '_'");
    if (contains(names.params(), entry.key())) entry.fail("a parameter is already a macro of this name; rename one");
    macros.push_back({entry.key(), names.expression(entry)});
  }
  return macros;
}

ToleranceSpec read_tolerance(const Toml& table, const Names& names) {
  const Toml* bounds = table.find("tolerance");
  if (bounds == nullptr) return {};
  bounds->allow_keys({"absolute", "relative", "reduction_length", "exact"});
  return {.absolute = names.optional(*bounds, "absolute"),
          .relative = names.optional(*bounds, "relative"),
          .reduction_length = names.optional(*bounds, "reduction_length"),
          .exact = names.optional(*bounds, "exact")};
}

}  // namespace tunefarm::manifest
