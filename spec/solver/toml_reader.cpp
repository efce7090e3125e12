#include "spec/solver/toml_reader.h"

#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "common/base/text.h"

namespace tunefarm {
namespace {

// toml++ bounds the nesting of brackets, but recurses once for each part of a dotted key.
void check_key_depth(std::string_view text, const std::string& file) {
  constexpr long most_dots = 1000;
  for (long number = 1; const std::string_view line : split(text, '\n')) {
    for (const std::string_view item : split(line, ',')) {
      if (std::ranges::count(item, '.') > most_dots) {
        throw InputError{"{}:{}: a key or value has more than {} dots", file, number, most_dots};
      }
    }
    ++number;
  }
}

}  // namespace

struct Toml::Converter {
  static constexpr int deepest = 16;

  static void fill(Toml& value, const toml::node& node, int depth) {
    if (depth > deepest) value.fail(fmt::format("tables and lists are nested more than {} deep", deepest));
    if (const toml::table* table = node.as_table()) {
      fill_table(value, *table, depth);
    } else if (const toml::array* array = node.as_array()) {
      value.kind_ = Kind::list;
      for (const toml::node& element : *array) fill(add(value, element.source(), value.path_), element, depth + 1);
    } else if (node.is_string()) {
      set(value, Kind::string, node.as_string()->get());
    } else if (node.is_integer()) {
      set(value, Kind::integer, node.as_integer()->get());
    } else if (node.is_floating_point()) {
      set(value, Kind::real, node.as_floating_point()->get());
    } else if (node.is_boolean()) {
      set(value, Kind::boolean, std::int64_t{node.as_boolean()->get()});
    } else {
      value.kind_ = Kind::date;
    }
  }

  static void fill_table(Toml& value, const toml::table& table, int depth) {
    std::vector<std::pair<const toml::key*, const toml::node*>> entries;
    for (const auto& [key, node] : table) entries.emplace_back(&key, &node);
    std::ranges::sort(entries, {}, [](const auto& entry) {
      const toml::source_position& start = entry.first->source().begin;
      return std::pair{start.line, start.column};
    });
    for (const auto& [key, node] : entries) {
      const std::string name{key->str()};
      const std::string shown = shorten(name, 80);
      Toml& entry = add(value, key->source(), value.path_.empty() ? shown : value.path_ + "." + shown);
      entry.key_ = name;
      fill(entry, *node, depth + 1);
    }
  }

  static Toml& add(Toml& parent, const toml::source_region& place, const std::string& path) {
    Toml& child = parent.children_.emplace_back();
    child.file_ = parent.file_;
    child.line_ = place.begin.line;
    child.path_ = path;
    return child;
  }

  static void set(Toml& value, Kind kind, decltype(Toml::value_) content) {
    value.kind_ = kind;
    value.value_ = std::move(content);
  }
};

Toml Toml::read(const fs::path& path) { return parse(read_file(path, largest_file), path.string()); }

Toml Toml::parse(std::string_view text, const std::string& file) {
  if (text.size() > largest_file) throw InputError{"{}: it is larger than the limit of {} bytes", file, largest_file};
  check_key_depth(text, file);
  Toml root;
  root.file_ = file;
  try {
    Converter::fill(root, toml::parse(text), 0);
  } catch (const toml::parse_error& error) {
    throw InputError{"{}:{}: this is not valid TOML: {}", file, error.source().begin.line, error.description()};
  }
  return root;
}

std::string Toml::origin() const {
  return path_.empty() ? fmt::format("{}:{}", file_, line_) : fmt::format("{}:{}: {}", file_, line_, path_);
}

void Toml::fail(std::string_view problem) const { throw InputError{"{}: {}", origin(), problem}; }

void Toml::expect(Kind kind) const {
  constexpr std::array descriptions{
      "a table", "a list in [brackets]", "a string in \"quotes\"", "an integer", "a float", "true or false", "a date"};
  if (kind_ == kind) return;
  fail(fmt::format("write {} here, not {}", descriptions.at(static_cast<std::size_t>(kind)),
                   descriptions.at(static_cast<std::size_t>(kind_))));
}

const std::string& Toml::string() const {
  expect(Kind::string);
  return std::get<std::string>(value_);
}

std::int64_t Toml::integer(std::int64_t least) const {
  expect(Kind::integer);
  const std::int64_t value = std::get<std::int64_t>(value_);
  if (value < least) fail(fmt::format("{} is too small; the least is {}", value, least));
  return value;
}

bool Toml::boolean() const {
  expect(Kind::boolean);
  return std::get<std::int64_t>(value_) != 0;
}

Value Toml::scalar() const {
  if (kind_ == Kind::integer || kind_ == Kind::boolean) return std::get<std::int64_t>(value_);
  if (kind_ == Kind::string) return string();
  if (kind_ != Kind::real) fail("write one number or one string here");
  if (!std::isfinite(std::get<double>(value_))) fail("write a finite number here");
  return std::get<double>(value_);
}

const std::vector<Toml>& Toml::list() const {
  expect(Kind::list);
  return children_;
}

std::vector<std::string> Toml::strings() const { return strings_of(list(), &Toml::string); }

const std::vector<Toml>& Toml::entries() const {
  expect(Kind::table);
  return children_;
}

const Toml* Toml::find(std::string_view key) const {
  const auto found = std::ranges::find(entries(), key, &Toml::key_);
  return found == children_.end() ? nullptr : &*found;
}

std::span<const Toml> Toml::list_under(std::string_view key) const {
  return find(key) != nullptr ? at(key).list() : std::span<const Toml>{};
}

std::span<const Toml> Toml::entries_under(std::string_view key) const {
  return find(key) != nullptr ? at(key).entries() : std::span<const Toml>{};
}

const Toml& Toml::at(std::string_view key) const {
  const Toml* entry = find(key);
  if (entry == nullptr) fail(fmt::format("the key '{}' is missing; add it", key));
  return *entry;
}

void Toml::allow_keys(const std::vector<std::string_view>& known) const {
  for (const Toml& entry : entries()) {
    if (std::ranges::find(known, entry.key_) != known.end()) continue;
    entry.fail("there is no such key here; " + suggest(entry.key_, strings_of(known)));
  }
}

}  // namespace tunefarm
