#include "common/base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>

#include "common/base/error.h"

namespace tunefarm {
namespace {

constexpr std::string_view white_space = " \t\r\n\f\v";

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replace, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(white_space);
  if (first == std::string_view::npos) return text.substr(text.size());
  return text.substr(first, text.find_last_not_of(white_space) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> fields;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1)) {
    fields.push_back(text.substr(0, end));
  }
  fields.push_back(text);
  return fields;
}

std::vector<std::string_view> words(std::string_view text) {
  std::vector<std::string_view> found;
  for (text = trim(text); !text.empty(); text = trim(text.substr(found.back().size()))) {
    found.push_back(text.substr(0, text.find_first_of(white_space)));
  }
  return found;
}

std::vector<std::string> quoted_words(std::string_view text) {
  std::vector<std::string> found;
  char quote = 0;
  for (bool in_word = false; const char c : text) {
    const bool was_in_word = std::exchange(in_word, quote != 0 || !trim({&c, 1}).empty());
    if (!in_word) continue;
    if (!was_in_word) found.emplace_back();
    if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      found.back() += c;
    }
  }
  if (quote != 0) throw InputError{"a {} is not closed", quote};
  return found;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string to_upper(std::string_view text) {
  std::string upper{text};
  for (char& c : upper) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return upper;
}

std::string to_lower(std::string_view text) {
  std::string lower{text};
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

bool is_identifier_char(char c) {
  return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || c == '_';
}

bool is_identifier(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::ranges::all_of(text, is_identifier_char);
}

bool starts_with_any(std::string_view text, std::span<const std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

bool is_word_with(std::string_view text, std::string_view signs) {
  const auto is_allowed = [&](char c) { return is_identifier_char(c) || signs.find(c) != std::string_view::npos; };
  return !text.empty() && std::ranges::all_of(text, is_allowed);
}

std::size_t find_word(std::string_view text, std::string_view word, std::size_t from) {
  for (std::size_t at = from; (at = text.find(word, at)) != std::string_view::npos; ++at) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_identifier_char(text[at - 1])) && (end == text.size() || !is_identifier_char(text[end]))) {
      return at;
    }
  }
  return std::string_view::npos;
}

bool mentions(std::string_view text, std::string_view word) { return find_word(text, word) != std::string_view::npos; }

std::string underscored(std::string_view text) {
  std::string spaced{text};
  std::ranges::replace_if(spaced, [](char c) { return !is_identifier_char(c); }, ' ');
  return join(strings_of(words(spaced)), "_");
}

std::string shell_quoted(std::string_view word) {
  if (is_word_with(word, "-+=/.,:@%")) return std::string{word};
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string{R"('\'')"} : std::string{c};
  return quoted + "'";
}

std::string shorten(std::string_view text, std::size_t limit) {
  constexpr std::string_view mark = " [...] ";
  if (text.size() <= limit) return std::string{text};
  const std::size_t half = (limit - mark.size()) / 2;
  return fmt::format("{}{}{}", text.substr(0, half), mark, text.substr(text.size() - half));
}

std::string counted(long long count, std::string_view one, std::string_view many) {
  if (count == 1) return fmt::format("1 {}", one);
  return many.empty() ? fmt::format("{} {}s", count, one) : fmt::format("{} {}", count, many);
}

std::string suggest(std::string_view word, std::span<const std::string> choices) {
  if (choices.empty()) return "there are none to choose from";
  const std::string lower = to_lower(word.substr(0, 100));
  const auto distance = [&](const std::string& choice) {
    const std::string other = to_lower(choice);
    // Two letters typed in the wrong order are one slip.
    const std::size_t edits = edit_distance(lower, other);
    return edits == 2 && std::ranges::is_permutation(lower, other) ? 1 : edits;
  };
  const std::string& nearest = *std::ranges::min_element(choices, {}, distance);
  if (distance(nearest) <= std::max<std::size_t>(1, word.size() * 2 / 5)) {
    return fmt::format("did you mean '{}'?", nearest);
  }
  return "the choices are " + shorten(join(choices, ", "), 400);
}

}  // namespace tunefarm
