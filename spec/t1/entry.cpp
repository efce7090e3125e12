#include "spec/t1/entry.h"

#include "common/base/json.h"
#include "common/base/text.h"

namespace tunefarm::t1 {

Entry Entry::read(const fs::path& path) {
  constexpr std::size_t largest_file = 1 << 20;
  const std::string text = read_file(path, largest_file);
  Entry root;
  root.file_ = path.string();
  try {
    root.json_ = std::make_shared<const Json>(parse_json(text));
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    const std::size_t start = message.starts_with('[') ? message.find(']') + 1 : 0;  // Past the library's code.
    root.fail(fmt::format("this is not valid JSON: {}", shorten(trim(message.substr(start)), 300)));
  }
  return root;
}

Entry Entry::child(const Json& json, std::string path) const {
  Entry entry;
  entry.json_ = {json_, &json};
  entry.file_ = file_;
  entry.path_ = std::move(path);
  return entry;
}

std::optional<Entry> Entry::find(std::string_view key) const {
  if (!json_->is_object()) fail("write an object in {braces} here");
  const auto found = json_->find(key);
  if (found == json_->end()) {
    // Unknown keys are legal, but one that differs only in case or number was surely meant.
    const auto stem = [](std::string_view word) {
      return to_lower(word.substr(0, word.size() - (word.ends_with('s') ? 1 : 0)));
    };
    for (const auto& item : json_->items()) {
      if (stem(item.key()) == stem(key)) fail(fmt::format("it has the key '{}'; write '{}'", item.key(), key));
    }
  }
  if (found == json_->end() || found->is_null()) return std::nullopt;
  return child(*found, fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", key));
}

Entry Entry::at(std::string_view key) const {
  std::optional<Entry> entry = find(key);
  if (!entry) fail(fmt::format("the key '{}' is missing; a T1 file needs it here", key));
  return std::move(*entry);
}

std::vector<Entry> Entry::list(std::string_view key) const {
  const std::optional<Entry> whole = find(key);
  if (!whole) return {};
  if (!whole->is_list()) return {*whole};
  std::vector<Entry> elements;
  for (const Json& element : *whole->json_) {
    elements.push_back(child(element, fmt::format("{}[{}]", whole->path_, elements.size())));
  }
  return elements;
}

bool Entry::is_string() const { return json_->is_string(); }
bool Entry::is_list() const { return json_->is_array(); }

const std::string& Entry::string() const {
  if (!is_string()) fail("write a string in \"quotes\" here");
  return json_->get_ref<const std::string&>();
}

Value Entry::scalar() const {
  if (is_string()) return string();
  if (json_->is_boolean()) return json_->get<bool>();
  if (json_->is_number_float()) return json_->get<double>();
  if (!json_->is_number()) fail("write one number or one string here");
  if (json_->is_number_unsigned() && json_->get<std::uint64_t>() > INT64_MAX) fail("the most is 2^63 - 1");
  return json_->get<std::int64_t>();
}

Expression Entry::expression() const { return Expression{scalar().text(), origin()}; }

Value Entry::number(const Scope& scope) const {
  const Value value = is_string() ? expression().evaluate(scope) : scalar();
  if (value.is_string()) fail("write a number here");
  return value;
}

std::size_t Entry::choice(std::span<const std::string_view> words) const {
  const auto found = std::ranges::find(words, to_lower(string()), to_lower);
  if (found != words.end()) return static_cast<std::size_t>(found - words.begin());
  fail(fmt::format("{:?} is not supported; {}", shorten(string(), 80), suggest(string(), strings_of(words))));
}

std::string Entry::origin() const { return path_.empty() ? file_ : fmt::format("{}: {}", file_, path_); }

void Entry::fail(std::string_view problem) const { throw InputError{"{}: {}", origin(), problem}; }

}  // namespace tunefarm::t1
