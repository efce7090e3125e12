#include <fmt/format.h>

#include <algorithm>

#include "cli/terminal.h"
#include "cli/usage.h"
#include "common/base/text.h"

namespace tunefarm {
namespace {

struct HelpEntry {
  std::string term;
  std::string meaning;
};

std::string term_of(const OptionUsage& option) {
  if (option.is_argument()) return option.name + (option.repeatable ? "..." : "");
  return option.value.empty() ? option.name : option.name + " " + option.value;
}

std::string synopsis(const CommandUsage& command, bool is_group) {
  if (is_group) return command.name + " COMMAND [OPTIONS]";
  std::string line = command.name;
  for (const OptionUsage& option : command.options) {
    if (option.required) line += " " + term_of(option);
    if (!option.required && option.is_argument()) line += " [" + term_of(option) + "]";
  }
  return line + " [OPTIONS]" + (command.takes_more_after_dashes ? " [-- ...]" : "");
}

std::string help_section(std::string_view title, std::span<const HelpEntry> entries, std::size_t columns) {
  if (entries.empty()) return {};
  std::size_t indent = 0;
  for (const HelpEntry& entry : entries) indent = std::max(indent, entry.term.size() + 4);
  std::string text = fmt::format("\n{}:\n", title);
  for (const HelpEntry& entry : entries) {
    const std::vector<std::string> lines = wrap(entry.meaning, std::max(columns, indent + 20) - indent);
    text += fmt::format("  {:{}}{}\n", entry.term, indent - 2, join(lines, "\n" + std::string(indent, ' ')));
  }
  return text;
}

}  // namespace

std::string help_text(const CommandUsage& command, std::span<const CommandUsage> all, std::size_t columns) {
  std::vector<HelpEntry> commands;
  std::vector<std::string> examples = command.examples;
  for (const CommandUsage& other : all) {
    if (!command.is_parent_of(other)) continue;
    commands.push_back({other.last_word(), other.summary});
    if (command.examples.empty() && !other.examples.empty()) examples.push_back(other.examples.front());
  }
  std::vector<HelpEntry> arguments;
  std::vector<HelpEntry> options;
  for (const OptionUsage& option : command.options) {
    (option.is_argument() ? arguments : options).push_back({term_of(option), option.help});
  }
  options.push_back({"-h, --help", "Print this help"});
  return fmt::format("{}\n\nUsage: {}\n{}{}{}\nExamples:\n  {}\n", join(wrap(command.summary, columns), "\n"),
                     synopsis(command, !commands.empty()), help_section("Commands", commands, columns),
                     help_section("Arguments", arguments, columns), help_section("Options", options, columns),
                     join(examples, "\n  "));
}

}  // namespace tunefarm
