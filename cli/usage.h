#pragma once

#include <span>
#include <string>
#include <vector>

// What the commands have declared, and the texts that are made from it.
namespace tunefarm {

struct OptionUsage {
  std::string name;   // "--out", or "INPUT" for an argument.
  std::string value;  // What stands for its value, such as "DIR"; empty for a flag or an argument.
  std::string help;
  std::vector<std::string> choices;  // Empty if the value is free.
  std::string section;               // Such as "Store", for options that commands take as a set; else empty.
  bool required = false;
  bool repeatable = false;

  [[nodiscard]] bool is_argument() const { return !name.starts_with('-'); }
  bool operator==(const OptionUsage&) const = default;
};

// The commands for one task, which the help lists together.
struct CommandGroup {
  std::string title;
  std::vector<std::string> commands;  // The last word of each one's name.
};

struct CommandUsage {
  std::string name;  // "tunefarm db check".
  std::string summary;
  std::vector<OptionUsage> options;
  std::vector<std::string> examples;
  bool takes_more_after_dashes = false;
  std::vector<CommandGroup> groups;  // Of the commands under this one. Those in no group are listed after them.

  [[nodiscard]] std::string last_word() const { return name.substr(name.rfind(' ') + 1); }
  [[nodiscard]] bool is_parent_of(const CommandUsage& other) const {
    return other.name == name + " " + other.last_word();
  }
};

// Wrapped at `columns`, but for the examples, which must stay whole to be pasted. A command with no example of its own
// shows the first of each command under it.
std::string help_text(const CommandUsage& command, std::span<const CommandUsage> all, std::size_t columns);

// The manual's page of commands, in Markdown: those in the groups of the program, which is the first of `all`.
std::string command_reference(std::span<const CommandUsage> all);

// A script for bash to source. It needs no other package.
std::string bash_completion(std::span<const CommandUsage> all);

}  // namespace tunefarm
