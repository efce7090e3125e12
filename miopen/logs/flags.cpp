#include "miopen/logs/flags.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "common/base/text.h"

namespace tunefarm {
namespace {

// Newer drivers give these to any operation, and none changes the problem. Releases differ on a letter.
constexpr auto common_flags =
    std::to_array<Flag>({{'~', "gpubuffer_check"}, {'Q', "use_hip_graph"}, {'J', "use_hip_graph"}});

[[noreturn]] void refuse_word(FlagTable table, std::string_view word) {
  const std::string shown = shorten(word, 80);
  if (!word.starts_with('-')) {
    throw InputError{"'{}' stands where a flag should; each flag takes exactly one value", shown};
  }
  const std::string_view before_equals = word.substr(0, word.find('='));
  for (const std::string_view start : {before_equals, word.substr(0, 2)}) {
    const bool has_value = start == before_equals || parse_number<int>(word.substr(2));
    if (has_value && find_flag(table, start) != nullptr) {
      throw InputError{"'{}' is not a flag; write {}, a space and the value", shown, start};
    }
  }
  const auto known = strings_of(table, [](const Flag& flag) { return fmt::format("--{}", flag.name); });
  const std::string advice = suggest(before_equals, known);
  const std::string message = fmt::format("'{}' is not a flag of this operation; {}", shown, advice);
  const bool is_well_formed = word.size() == 2 || (word.starts_with("--") && is_identifier(word.substr(2)));
  if (!is_well_formed || advice.starts_with("did you mean")) throw InputError{"{}", message};
  throw Untunable{fmt::format("with the unknown flag {}", shown), message};
}

}  // namespace

const Flag* find_flag(FlagTable table, std::string_view word) {
  if (word.size() < 2 || word[0] != '-') return nullptr;
  const auto found = word.size() == 2 ? std::ranges::find(table, word[1], &Flag::letter)
                     : word[1] == '-' ? std::ranges::find(table, word.substr(2), &Flag::name)
                                      : table.end();
  return found == table.end() ? nullptr : &*found;
}

FlagValues::FlagValues(FlagTable table, std::span<const std::string> arguments) : table_{table} {
  for (const Flag& flag : table) values_.push_back(flag.fallback);
  for (std::size_t i = 0; i < arguments.size(); i += 2) {
    const Flag* flag = find_flag(table, arguments[i]);
    if (flag == nullptr && find_flag(common_flags, arguments[i]) == nullptr) refuse_word(table, arguments[i]);
    if (i + 1 == arguments.size() || find_flag(table, arguments[i + 1]) != nullptr) {
      throw InputError{"{} has no value; put one after it", arguments[i]};
    }
    if (flag != nullptr) values_[flag - table.data()] = arguments[i + 1];
  }
}

std::int64_t FlagValues::integer(std::string_view name, std::int64_t least, std::int64_t most) const {
  // Real lists have "-F 1.".
  const std::string_view written = text(name);
  const std::size_t point = std::min(written.find('.'), written.size());
  const bool is_whole = written.find_first_not_of('0', point + 1) == std::string_view::npos;
  const auto value = parse_number<std::int64_t>(written.substr(0, point));
  if (!is_whole || !value || *value < least || *value > most) {
    refuse(name, fmt::format("write a whole number from {} to {}", least, most));
  }
  return *value;
}

std::int64_t FlagValues::length(std::string_view name, std::int64_t most) const {
  if (text(name) == "0")
    throw Untunable{std::string{of_empty_tensor}, fmt::format("--{} is 0, so there is nothing to tune", name)};
  return integer(name, 1, most);
}

std::size_t FlagValues::choice(std::string_view name, std::span<const std::string_view> choices) const {
  const auto found = std::ranges::find(choices, text(name));
  if (found == choices.end()) refuse(name, fmt::format("write one of {}", fmt::join(choices, ", ")));
  return found - choices.begin();
}

void FlagValues::refuse(std::string_view name, std::string_view fix) const {
  throw InputError{"-{}/--{} is '{}'; {}", table_[position(name)].letter, name, shorten(text(name), 80), fix};
}

std::size_t FlagValues::position(std::string_view name) const {
  const auto found = std::ranges::find(table_, name, &Flag::name);
  if (found == table_.end()) throw Error{"the flag table has no --{}", name};
  return found - table_.begin();
}

}  // namespace tunefarm
