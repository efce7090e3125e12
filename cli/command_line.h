#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/usage.h"
#include "common/base/enums.h"

namespace CLI {
class App;
}

namespace tunefarm {

// Describes one subcommand. Parsing writes to the variables given here, so they must live as long as the action:
// keep them in a shared_ptr that the action captures. An option's name has its dashes, and then a word for its value:
// "--out DIR". The shell completes file names for DIR, FILE and PATH.
class Subcommand {
 public:
  explicit Subcommand(CLI::App& app);

  // A required positional argument.
  Subcommand& argument(const std::string& name, std::string& value, const std::string& help);
  // One or more of them, after any others.
  Subcommand& argument(const std::string& name, std::vector<std::string>& values, const std::string& help);

  // A value that is not empty beforehand is the default, and the help shows it.
  Subcommand& option(const std::string& name, std::string& value, const std::string& help);
  Subcommand& option(const std::string& name, std::optional<std::string>& value, const std::string& help);
  // May be repeated, with one value each time.
  Subcommand& option(const std::string& name, std::vector<std::string>& values, const std::string& help);
  // A decimal integer that is at least `least`.
  Subcommand& option(const std::string& name, std::optional<std::int64_t>& value, const std::string& help,
                     std::int64_t least = 0);
  // One of the enum's names, which the shell completes.
  template <NamedEnum E>
  Subcommand& option(const std::string& name, std::optional<E>& value, const std::string& help) {
    constexpr auto all = enum_names(E{});
    return choice(
        name, {all.begin(), all.end()}, [&value](const std::string& text) { value = parse_enum<E>(text); }, help);
  }
  // A value that `parse` reads, such as a duration.
  template <class T>
  Subcommand& option(const std::string& name, std::optional<T>& value, T (*parse)(std::string_view),
                     const std::string& help) {
    return choice(name, {}, [&value, parse](const std::string& text) { value = parse(text); }, help);
  }
  Subcommand& required_option(const std::string& name, std::string& value, const std::string& help);
  Subcommand& flag(const std::string& name, bool& value, const std::string& help);

  // The options from here to `end_section` are listed under this title. A title must always have the same ones.
  Subcommand& begin_section(std::string title);
  Subcommand& end_section() { return begin_section({}); }

  // Refuses two options, already declared, when they are given together.
  Subcommand& exclusive(const std::string& one, const std::string& other);

  // Lets an argument, already declared, be left out.
  Subcommand& optional(const std::string& name);
  // Takes all that follows "--", unparsed.
  Subcommand& after_dashes(std::vector<std::string>& words);

  struct Given {
    std::string name;
    std::vector<std::string> values;  // None for a flag.
  };
  // The arguments and options that the command line has, in the order of their declaration.
  [[nodiscard]] std::vector<Given> given() const;

  // A line of the help's "Examples". Every command that has an action needs one, and a test parses them all.
  Subcommand& example(const std::string& text);

  // Has the help list the commands under this one by task, in the order given.
  void list_in_groups(std::vector<CommandGroup> groups) { usage_.groups = std::move(groups); }

  // What the subcommand does once its arguments are parsed. It returns the exit status.
  void run(std::function<int()> action);

 private:
  friend class CommandLine;

  OptionUsage& describe(const std::string& name, const std::string& help, std::string_view usual_value = "VALUE");
  Subcommand& choice(const std::string& name, std::vector<std::string> choices,
                     const std::function<void(const std::string&)>& store, const std::string& help);

  CLI::App& app_;
  CommandUsage usage_;
  std::string section_;
  std::function<int()> action_;
  std::vector<std::string>* after_dashes_ = nullptr;
};

class CommandLine {
 public:
  CommandLine();
  ~CommandLine();

  // The result lives as long as this object. A name such as "db check" goes under "db", which must have been added
  // before and is given no action.
  Subcommand& add(const std::string& name, const std::string& summary);

  // The program itself, to give it examples and groups.
  Subcommand& root() { return subcommands_.front(); }

  // The program's, and then each command's.
  [[nodiscard]] std::vector<CommandUsage> usage() const;

  // What `words`, which follow the program's name, ask for: a command's action, or printing the help or the version.
  // It returns the exit status, and lives no longer than this object. Throws InputError for bad usage. Call it once.
  [[nodiscard]] std::function<int()> parse(std::vector<std::string> words);

 private:
  [[nodiscard]] const Subcommand& chosen() const;

  std::unique_ptr<CLI::App> app_;
  std::list<Subcommand> subcommands_;
};

}  // namespace tunefarm
