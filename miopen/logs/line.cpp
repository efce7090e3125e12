#include "miopen/logs/line.h"

#include <algorithm>
#include <utility>

#include "common/base/text.h"
#include "miopen/logs/commands.h"
#include "spec/problem/builtin.h"

namespace tunefarm {
namespace {

constexpr std::string_view quotes = "\"'`";
constexpr auto npos = std::string_view::npos;

bool is_space(char c) { return c == ' ' || c == '\t'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string_view without_leading(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

// `text` has no space in front, and nor has `rest`.
struct FirstWord {
  explicit FirstWord(std::string_view text)
      : word{text.begin(), std::ranges::find_if(text, is_space)},
        rest{std::find_if_not(word.end(), text.end(), is_space), text.end()} {}

  [[nodiscard]] bool precedes_flag() const {
    const std::string_view next = without_leading(rest, quotes);
    return next.size() > 1 && next[0] == '-' && !is_space(next[1]) && next[1] != '>';
  }

  std::string_view word;
  std::string_view rest;
};

// "conv", "poolfp16": the operations that are recognised with no program's name before them.
bool is_operation(std::string_view word) {
  for (const std::string_view family : {"conv", "gemm", "bnorm", "pool", "activ"}) {
    if (!word.starts_with(family)) continue;
    const std::string_view type = word.substr(family.size());
    return type.empty() || type.starts_with("fp") || type.starts_with("bf") || type.starts_with("int");
  }
  return false;
}

// What follows the program's name, where that is an operation; else nothing.
std::string_view after_program(std::string_view line) {
  for (std::size_t at = line.find(driver_program); at != npos; at = line.find(driver_program, at + 1)) {
    std::string_view rest = line.substr(at + driver_program.size());
    if (rest.starts_with(".exe")) rest.remove_prefix(4);
    rest = without_leading(rest, "\"':");
    if (rest.empty() || !is_space(rest[0])) continue;
    rest = trim(rest);
    const FirstWord operation{rest};
    if (is_identifier(operation.word) && (operation.precedes_flag() || is_operation(operation.word))) return rest;
  }
  return {};
}

// From the name of the program or of TunableOp's operation, if the line has one; else nothing.
std::string_view blas_call_in(std::string_view line) {
  for (const std::string_view bench : {rocblas_bench, hipblaslt_bench}) {
    const std::size_t at = line.find(bench);
    if (at != npos && FirstWord{line.substr(at)}.word == bench && FirstWord{line.substr(at)}.precedes_flag())
      return line.substr(at);
  }
  const std::string_view operation = line.substr(0, line.find(','));
  return operation.size() < line.size() && is_identifier(operation) && operation.find("TunableOp_") != npos ? line : "";
}

// Without a shell prompt, an opening quote and environment settings.
std::string_view without_lead(std::string_view line) {
  const std::size_t dollar = line.find("$ ");
  const bool is_flag = dollar != npos && dollar > 0 && (line[dollar - 1] == '-' || line[dollar - 1] == '\\');
  if (dollar != npos && !is_flag && line.find('#') > dollar) line.remove_prefix(dollar + 2);
  for (line = without_leading(line, " \t\"'`>%");;) {
    const FirstWord first{line};
    const std::size_t equals = first.word.find('=');
    const bool is_setting = equals != npos && is_identifier(first.word.substr(0, equals));
    const bool is_root_prompt = first.word.ends_with('#') && first.word.find('@') < first.word.find(':');
    if (!is_setting && !is_root_prompt) return line;
    line = first.rest;
  }
}

bool looks_like_find_key(std::string_view word) {
  if (word.empty() || !is_digit(word[0]) || word.find('x') == npos) return false;
  return std::ranges::count(word, '-') >= 9 || word.find("-NC") != npos || word.find("-NH") != npos;
}

bool is_primitive(std::string_view word, const FieldsByPrimitive& primitives) {
  return std::ranges::any_of(primitives, [&](const auto& entry) { return entry.first == word; });
}

// Any application may log "pool size=4", so a built-in primitive's line must name one of its fields.
bool is_assignments(const FirstWord& first, const FieldsByPrimitive& primitives) {
  if (!is_primitive(first.word, primitives)) return false;
  if (!is_builtin(first.word, primitives)) return first.rest.empty() || first.rest.find('=') != npos;
  const std::vector<std::string>& fields = primitives.at(std::string{first.word});
  return std::ranges::any_of(words(first.rest), [&](std::string_view word) {
    return word.find('=') != npos && std::ranges::count(fields, word.substr(0, word.find('='))) > 0;
  });
}

// The primitive that has every field of `text`, if all of it is `field=value ...`.
const std::string* owner_of_fields(std::string_view text, const FieldsByPrimitive& primitives) {
  if (primitives.empty() || FirstWord{text}.word.find('=') == npos) return nullptr;
  const std::vector<std::string_view> assignments = words(text.substr(0, text.find('#')));
  for (const auto& primitive : primitives) {
    const auto is_field = [&](std::string_view word) {
      return std::ranges::count(primitive.second, word.substr(0, word.find('='))) > 0;
    };
    // "step batch=3" is not a misspelt gemm.
    if (assignments.size() < 3 && is_builtin(primitive.first, primitives)) continue;
    if (std::ranges::all_of(assignments, is_field)) return &primitive.first;
  }
  return nullptr;
}

// The length of the redirection operator that `text` starts with; 0 if none.
std::size_t redirection_length(std::string_view text, bool value_is_due) {
  const bool names_stream = text[0] == '&' || (is_digit(text[0]) && !value_is_due);
  const std::string_view arrows = text.substr(names_stream ? 1 : 0);
  if (!arrows.starts_with('>') && !arrows.starts_with('<')) return 0;
  return text.size() - without_leading(arrows, "<>&").size();
}

struct LookAlike {
  std::string_view plain;
  std::string_view characters;  // In UTF-8, in which no character is a part of others.
};

constexpr auto look_alikes = std::to_array<LookAlike>({
    {" ", "\u00A0\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A\u202F\u205F\u3000"},
    {"", "\u00AD\u200B\u200C\u200D\u200E\u200F\u2060\uFEFF"},
    {"-", "\u2010\u2011\u2012\u2013\u2014\u2015\u2212\uFE63\uFF0D"},
    {"'", "\u2018\u2019"},
    {"\"", "\u201C\u201D"},
});

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

// Editors make one dash of "--", and some make one of "-" too. Only the flag's name tells which it was.
std::string_view dashes_before(std::string_view rest) {
  const std::string_view name = FirstWord{rest}.word;
  return name.size() > 2 && is_identifier(name) ? "--" : "-";
}

}  // namespace

std::optional<std::string> in_plain_ascii(std::string_view line) {
  if (std::ranges::all_of(line, is_ascii)) return std::nullopt;
  std::string plain;
  std::vector<std::size_t> leading_dashes;
  while (!line.empty()) {
    const auto first = static_cast<unsigned char>(line[0]);
    const std::size_t size = first >= 0xE0 ? 3 : 2;
    const auto* const alike = std::ranges::find_if(look_alikes, [&](const LookAlike& each) {
      return first >= 0xC0 && line.size() >= size && each.characters.find(line.substr(0, size)) != npos;
    });
    const bool is_kept = alike == look_alikes.end();
    if (!is_kept && alike->plain == "-" && (plain.empty() || is_space(plain.back())))
      leading_dashes.push_back(plain.size());
    plain += is_kept ? line.substr(0, 1) : alike->plain;
    line.remove_prefix(is_kept ? 1 : size);
  }
  std::string mended;
  std::size_t done = 0;
  for (const std::size_t dash : leading_dashes) {
    mended.append(plain, done, dash - done).append(dashes_before(std::string_view{plain}.substr(dash + 1)));
    done = dash + 1;
  }
  return mended.append(plain, done);
}

Line classify(std::string_view line, const FieldsByPrimitive& primitives) {
  line = trim(line);
  if (line.empty()) return {};
  const std::string_view start = without_lead(line);
  const FirstWord first{start};
  const bool is_bare_command = is_operation(first.word) && first.precedes_flag();
  if (line[0] == '#') return {after_program(line).empty() ? LineKind::blank : LineKind::commented_out};
  if (is_bare_command) return {LineKind::command, start};
  if (looks_like_find_key(first.word)) return {LineKind::find_key, start};
  if (is_assignments(first, primitives)) return {LineKind::assignments, start};
  if (const std::string_view call = blas_call_in(line); !call.empty()) return {LineKind::blas_call, call};
  const std::string_view command = after_program(line);
  return command.empty() ? Line{LineKind::other_text, line} : Line{LineKind::command, command};
}

std::optional<std::string> near_miss(std::string_view line, const FieldsByPrimitive& primitives) {
  const auto [word, rest] = FirstWord{without_lead(line)};
  if (has_several_conv_flags(line)) {
    return "it has convolution flags, but no operation is recognised; start it with 'MIOpenDriver conv'";
  }
  // MIOpen's own messages are full of keys.
  const bool is_from_library = line.find("MIOpen") != npos && line.find(": Info") != npos;
  if (line.find("-0-N") != npos && !is_from_library)
    return "it holds a find key after other text; start the line with the key";
  if (word.size() > 40 && is_digit(word[0]) && std::ranges::count(word, 'x') >= 20) {
    return "a perf key does not identify a problem; give the find key or the MIOpenDriver command";
  }
  if (word == conv_name && FirstWord{rest}.word.find('=') != npos) {
    return "conv is not written as fields; give the MIOpenDriver command or the find key";
  }
  if (is_primitive(word, primitives)) return fmt::format("write it as {} field=value ...", word);
  if (const FirstWord second{rest}; is_primitive(second.word, primitives) &&
                                    (second.precedes_flag() || FirstWord{second.rest}.word.find('=') != npos)) {
    return fmt::format("it holds a problem after other text; start the line with '{}'", second.word);
  }
  if (const std::string* owner = owner_of_fields(rest, primitives)) {
    return fmt::format("'{}' is not a primitive; did you mean '{}'?", shorten(word, 80), *owner);
  }
  return std::nullopt;
}

bool has_several_conv_flags(std::string_view line) {
  int flags = 0;
  for (std::size_t at = line.find('-'); at != npos; at = line.find('-', at + 1)) {
    if (at > 0 && !is_space(line[at - 1])) continue;
    if (find_flag(conv_flags(), FirstWord{line.substr(at)}.word) == nullptr) continue;
    const std::string_view before = trim(line.substr(0, at));
    const std::string_view previous = before.substr(before.find_last_of(" \t") + 1);
    if (++flags == 3 || previous.starts_with(conv_name) || previous.ends_with(driver_program)) return true;
  }
  return false;
}

std::vector<std::string> shell_words(std::string_view text) {
  if (!after_program(text.substr(0, text.find(" #"))).empty()) {
    throw InputError{"the line holds a second command; give each its own line"};
  }
  constexpr std::string_view word_ends = " \t\"'`|;&<>\x1b";  // The last starts a colour code.
  std::vector<std::string> found;
  bool is_redirected = false;
  for (; !text.empty() && text[0] != '#'; text = trim(text)) {
    if (const std::size_t length = redirection_length(text, found.size() % 2 == 0)) {
      text.remove_prefix(length);
      is_redirected = true;
      continue;
    }
    const bool is_quoted = quotes.find(text[0]) != npos;
    const std::size_t end = is_quoted ? text.find(text[0], 1) : std::min(text.find_first_of(word_ends), text.size());
    if (end == 0 || end == npos) break;
    std::string word{is_quoted ? text.substr(1, end - 1) : text.substr(0, end)};
    if (word.starts_with("-\\")) word.erase(1, 1);
    if (!std::exchange(is_redirected, false)) found.push_back(std::move(word));
    text.remove_prefix(is_quoted ? end + 1 : end);
    if (!text.empty() && quotes.find(text[0]) != npos) break;
  }
  return found;
}

}  // namespace tunefarm
