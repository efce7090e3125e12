#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace tunefarm {

// Describes one subcommand. Parsing writes to the variables given here, so they must live as long as the action:
// keep them in a shared_ptr that the action captures. Names of options and flags include their dashes.
class Subcommand {
 public:
  explicit Subcommand(CLI::App& app) : app_{app} {}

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
  Subcommand& required_option(const std::string& name, std::string& value, const std::string& help);
  Subcommand& flag(const std::string& name, bool& value, const std::string& help);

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

  // A line of the help's "Examples".
  Subcommand& example(const std::string& text);

  // What the subcommand does once its arguments are parsed. It returns the exit status.
  void run(std::function<int()> action);

 private:
  friend class CommandLine;

  CLI::App& app_;
  std::string examples_;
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

  // Runs the subcommand that the arguments name, or prints the help or the version. Returns the exit status.
  // Throws InputError for bad usage.
  int run(int argc, const char* const* argv);

 private:
  std::unique_ptr<CLI::App> app_;
  std::list<Subcommand> subcommands_;
};

}  // namespace tunefarm
