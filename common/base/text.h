#pragma once

#include <algorithm>
#include <charconv>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tunefarm {

std::string_view trim(std::string_view text);

// Keeps empty fields, so there is always at least one.
std::vector<std::string_view> split(std::string_view text, char separator);

// Removes the first field and its separator from `text`, and returns the field.
inline std::string_view take_field(std::string_view& text, char separator) {
  const std::string_view first = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(first.size() + 1, text.size()));
  return first;
}

// Splits at runs of white space.
std::vector<std::string_view> words(std::string_view text);

// Splits at white space, but not inside single or double quotes, which are removed. Nothing else is special. Throws
// InputError for a quote that is not closed.
std::vector<std::string> quoted_words(std::string_view text);

std::string join(std::span<const std::string> parts, std::string_view separator);
std::string to_upper(std::string_view text);
std::string to_lower(std::string_view text);
bool is_identifier_char(char c);
bool is_identifier(std::string_view text);
bool starts_with_any(std::string_view text, std::span<const std::string_view> starts);

// Whether `text` is not empty, and holds only letters, digits, underscores and `signs`.
bool is_word_with(std::string_view text, std::string_view signs);

// Where `word` first stands, at `from` or later, other than as part of a longer identifier; else npos.
std::size_t find_word(std::string_view text, std::string_view word, std::size_t from = 0);
bool mentions(std::string_view text, std::string_view word);

// The runs of letters, digits and underscores in `text`, joined by underscores: a safe part of a file's name.
std::string underscored(std::string_view text);

// As one word for a POSIX shell, in quotes only if it needs them.
std::string shell_quoted(std::string_view word);

// At most `limit` bytes of the start and end of `text`, with a mark where the middle was cut.
std::string shorten(std::string_view text, std::size_t limit);

// "1 problem", "2 problems".
std::string counted(long long count, std::string_view one, std::string_view many = {});

// The end of a message about an unknown word: "did you mean 'x'?" if a choice is close, else the list of choices.
std::string suggest(std::string_view word, std::span<const std::string> choices);

// The whole of `text` as a number, or nothing.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

template <class Range, class ToText = std::identity>
std::vector<std::string> strings_of(const Range& range, const ToText& to_text = {}) {
  std::vector<std::string> strings;
  for (const auto& each : range) strings.emplace_back(std::invoke(to_text, each));
  return strings;
}

}  // namespace tunefarm
