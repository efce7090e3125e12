#include "cli/command_line.h"

#include <CLI/CLI.hpp>

#include <limits>

#include "common/error.h"
#include "common/text.h"

namespace tunefarm {
namespace {

// An empty value is most often a shell variable that was never set.
std::string refuse_empty(const std::string& value) { return value.empty() ? "the value is empty" : ""; }

// CLI11's own conversion would read "010" as 8 and "0x10" as 16.
std::int64_t parse_integer(const std::string& name, const std::string& text, std::int64_t least) {
  const auto number = parse_number<std::int64_t>(text);
  if (number && *number >= least) return *number;
  throw InputError{"{} needs a whole number from {} to {}, not '{}'", name, least,
                   std::numeric_limits<std::int64_t>::max(), text};
}

std::vector<std::string> command_names(const CLI::App& app) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  return names;
}

// CLI11 would only say that it did not expect the word.
void check_command_names(const CLI::App& app, std::span<const char* const> words) {
  const std::vector<std::string> names = command_names(app);
  if (names.empty() || words.empty() || words[0][0] == '-') return;
  if (std::ranges::find(names, words[0]) == names.end()) {
    throw InputError{"'{}' is not a command; {}", words[0], suggest(words[0], names)};
  }
  check_command_names(*app.get_subcommand(words[0]), words.subspan(1));
}

// The innermost command that the arguments name.
const CLI::App& chosen_command(const CLI::App& app) {
  return app.get_subcommands().empty() ? app : chosen_command(*app.get_subcommands().front());
}

// "tunefarm db check".
std::string full_name(const CLI::App& app) {
  return app.get_parent() == nullptr ? app.get_name() : full_name(*app.get_parent()) + " " + app.get_name();
}

}  // namespace

Subcommand& Subcommand::argument(const std::string& name, std::string& value, const std::string& help) {
  return required_option(name, value, help);
}

Subcommand& Subcommand::argument(const std::string& name, std::vector<std::string>& values, const std::string& help) {
  app_.add_option(name, values, help)->check(refuse_empty)->required();
  return *this;
}

Subcommand& Subcommand::option(const std::string& name, std::string& value, const std::string& help) {
  app_.add_option(name, value, help)->check(refuse_empty)->capture_default_str();
  return *this;
}

Subcommand& Subcommand::option(const std::string& name, std::optional<std::string>& value, const std::string& help) {
  const auto store = [&value](const std::string& text) { value = text; };
  app_.add_option_function<std::string>(name, store, help)->check(refuse_empty);
  return *this;
}

Subcommand& Subcommand::option(const std::string& name, std::vector<std::string>& values, const std::string& help) {
  app_.add_option(name, values, help)->check(refuse_empty)->allow_extra_args(false);
  return *this;
}

Subcommand& Subcommand::option(const std::string& name, std::optional<std::int64_t>& value, const std::string& help,
                               std::int64_t least) {
  const auto store = [&value, name, least](const std::string& text) { value = parse_integer(name, text, least); };
  app_.add_option_function<std::string>(name, store, help)->type_name("N");
  return *this;
}

Subcommand& Subcommand::required_option(const std::string& name, std::string& value, const std::string& help) {
  app_.add_option(name, value, help)->check(refuse_empty)->required();
  return *this;
}

Subcommand& Subcommand::flag(const std::string& name, bool& value, const std::string& help) {
  app_.add_flag(name, value, help);
  return *this;
}

Subcommand& Subcommand::exclusive(const std::string& one, const std::string& other) {
  app_.get_option(one)->excludes(other);
  return *this;
}

Subcommand& Subcommand::optional(const std::string& name) {
  app_.get_option(name)->required(false);
  return *this;
}

Subcommand& Subcommand::after_dashes(std::vector<std::string>& words) {
  after_dashes_ = &words;
  return *this;
}

std::vector<Subcommand::Given> Subcommand::given() const {
  std::vector<Given> all;
  for (const CLI::Option* option : app_.get_options()) {
    if (option->count() == 0) continue;
    if (option->get_expected_max() > 0) {
      all.push_back({option->get_name(), option->results()});
    } else if (option->as<bool>()) {
      all.push_back({option->get_name()});
    }
  }
  return all;
}

Subcommand& Subcommand::example(const std::string& text) {
  examples_ += "\n  " + text;
  app_.footer("Examples:" + examples_);
  return *this;
}

void Subcommand::run(std::function<int()> action) { action_ = std::move(action); }

CommandLine::CommandLine()
    : app_{std::make_unique<CLI::App>("Finds the fastest correct config of GPU kernels for your shapes.", "tunefarm")} {
  app_->set_version_flag("--version", "tunefarm " TUNEFARM_VERSION);
  app_->require_subcommand(0, 1);
}

CommandLine::~CommandLine() = default;

Subcommand& CommandLine::add(const std::string& name, const std::string& summary) {
  const std::size_t space = name.find(' ');
  if (space == std::string::npos) return subcommands_.emplace_back(*app_->add_subcommand(name, summary));
  CLI::App* const group = app_->get_subcommand(name.substr(0, space))->require_subcommand(0, 1);
  return subcommands_.emplace_back(*group->add_subcommand(name.substr(space + 1), summary));
}

int CommandLine::run(int argc, const char* const* argv) {
  if (argc > 1) check_command_names(*app_, {argv + 1, argv + argc});
  const std::vector<std::string> words{argv + std::min(argc, 1), argv + argc};
  const auto dashes = std::ranges::find(words, "--");
  for (const Subcommand& subcommand : subcommands_) {
    if (subcommand.after_dashes_ == nullptr || dashes == words.end()) continue;
    if (!fmt::format("tunefarm {} ", join(words, " ")).starts_with(full_name(subcommand.app_) + " ")) continue;
    subcommand.after_dashes_->assign(dashes + 1, words.end());
    argc = static_cast<int>(dashes - words.begin()) + 1;
  }
  try {
    app_->parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app_->exit(request);
  } catch (const CLI::ParseError& error) {
    throw InputError{"{}; see '{} --help'", error.what(), full_name(chosen_command(*app_))};
  }
  const CLI::App& chosen = chosen_command(*app_);
  for (const Subcommand& subcommand : subcommands_) {
    if (&subcommand.app_ == &chosen && subcommand.action_) return subcommand.action_();
  }
  throw InputError{"name a command: {}; see '{} --help'", join(command_names(chosen), ", "), full_name(chosen)};
}

}  // namespace tunefarm
