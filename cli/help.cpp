#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "cli/terminal.h"
#include "cli/usage.h"
#include "common/base/error.h"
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

// The command with its arguments and its required options.
std::string synopsis(const CommandUsage& command) {
  std::string line = command.name;
  for (const OptionUsage& option : command.options) {
    if (option.required) line += " " + term_of(option);
    if (!option.required && option.is_argument()) line += " [" + term_of(option) + "]";
  }
  return line;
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

std::string command_sections(std::span<const CommandGroup> groups, std::vector<HelpEntry> commands,
                             std::size_t columns) {
  std::string text;
  for (const CommandGroup& group : groups) {
    std::vector<HelpEntry> members;
    for (const std::string& name : group.commands) {
      const auto member = std::ranges::find(commands, name, &HelpEntry::term);
      if (member == commands.end()) throw Error{"the group '{}' names '{}', which is no command", group.title, name};
      members.push_back(*member);
      commands.erase(member);
    }
    text += help_section(group.title, members, columns);
  }
  return text + help_section("Commands", commands, columns);
}

std::string markdown_item(const OptionUsage& option) {
  return fmt::format("- `{}`: {}\n", term_of(option), option.help);
}

// The items that are described once, at the page's end, under the titles of their sections.
using SharedItems = std::map<std::string, std::vector<std::string>>;

void add_once(std::vector<std::string>& all, std::string one) {
  if (std::ranges::count(all, one) == 0) all.push_back(std::move(one));
}

// A section, or an option that three or more commands declare alike, is only named here, and is added to `shared`.
std::string markdown_section(const CommandUsage& command, std::span<const CommandUsage> all, SharedItems& shared) {
  std::string items;
  std::vector<std::string> links;
  for (const OptionUsage& option : command.options) {
    const auto declares = [&](const CommandUsage& other) { return std::ranges::count(other.options, option) > 0; };
    if (!option.section.empty()) {
      add_once(shared[option.section], markdown_item(option));
      add_once(links, fmt::format("[{0}](#{0}-options)", to_lower(option.section)));
    } else if (std::ranges::count_if(all, declares) >= 3) {
      add_once(shared["Other"], markdown_item(option));
      links.push_back(fmt::format("[`{}`](#other-options)", option.name));
    } else {
      items += markdown_item(option);
    }
  }
  if (!links.empty()) items += fmt::format("{}Shared: {}.\n", items.empty() ? "" : "\n", join(links, ", "));
  const std::string line = synopsis(command);
  return fmt::format("\n### `{}`\n\n{}.\n{}{}", line.substr(line.find(' ') + 1), command.summary,
                     items.empty() ? "" : "\n", items);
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
  std::map<std::string, std::vector<HelpEntry>> sections;
  for (const OptionUsage& option : command.options) {
    (option.is_argument() ? arguments : sections[option.section]).push_back({term_of(option), option.help});
  }
  sections[""].push_back({"-h, --help", "Print this help"});
  std::string options;
  for (const auto& [title, entries] : sections)
    options += help_section(title.empty() ? "Options" : title + " options", entries, columns);
  return fmt::format("{}\n\nUsage: {}{} [OPTIONS]{}\n{}{}{}\nExamples:\n  {}\n",
                     join(wrap(command.summary, columns), "\n"), synopsis(command), commands.empty() ? "" : " COMMAND",
                     command.takes_more_after_dashes ? " [-- ...]" : "",
                     command_sections(command.groups, commands, columns), help_section("Arguments", arguments, columns),
                     options, join(examples, "\n  "));
}

std::string command_reference(std::span<const CommandUsage> all) {
  std::string text =
      "# Commands\n\n"
      "This page is generated by `tunefarm --help-markdown > docs/reference/commands.md`.\n"
      "`tunefarm COMMAND --help` also gives examples. See also [exit statuses and units](conventions.md).\n";
  SharedItems shared;
  for (const CommandGroup& group : all.front().groups) {
    text += fmt::format("\n## {}\n", group.title);
    for (const std::string& name : group.commands) {
      for (const CommandUsage& command : all) {
        const auto is_child = [&](const CommandUsage& other) { return command.is_parent_of(other); };
        if (!(command.name + " ").starts_with("tunefarm " + name + " ") || std::ranges::any_of(all, is_child)) continue;
        text += markdown_section(command, all, shared);
      }
    }
  }
  for (const auto& [title, items] : shared) text += fmt::format("\n## {} options\n\n{}", title, join(items, ""));
  return text;
}

}  // namespace tunefarm
