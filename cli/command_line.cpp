#include "cli/command_line.h"

#include <CLI/CLI.hpp>

#include <limits>

#include "cli/terminal.h"
#include "common/base/error.h"
#include "common/base/text.h"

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
void check_command_names(const CLI::App& app, std::span<const std::string> words) {
  const std::vector<std::string> names = command_names(app);
  if (names.empty() || words.empty() || words[0].starts_with('-')) return;
  if (std::ranges::find(names, words[0]) == names.end()) {
    const std::string parent = app.get_parent() == nullptr ? "" : app.get_name() + " ";
    throw InputError{"'{}{}' is not a command; {}", parent, words[0], suggest(words[0], names)};
  }
  check_command_names(*app.get_subcommand(words[0]), words.subspan(1));
}

// "tunefarm db check".
std::string full_name(const CLI::App& app) {
  return app.get_parent() == nullptr ? app.get_name() : full_name(*app.get_parent()) + " " + app.get_name();
}

std::function<int()> printing(std::string text) {
  return [text = std::move(text)] {
    fmt::print("{}", text);
    return 0;
  };
}

}  // namespace

Subcommand::Subcommand(CLI::App& app) : app_{app}, usage_{.name = full_name(app), .summary = app.get_description()} {}

OptionUsage& Subcommand::describe(const std::string& name, const std::string& help, std::string_view usual_value) {
  const std::vector<std::string_view> parts = words(name);
  OptionUsage& option =
      usage_.options.emplace_back(OptionUsage{.name = std::string{parts.front()}, .help = help, .section = section_});
  if (!option.is_argument()) option.value = parts.size() > 1 ? parts[1] : usual_value;
  return option;
}

Subcommand& Subcommand::argument(const std::string& name, std::string& value, const std::string& help) {
  return required_option(name, value, help);
}

Subcommand& Subcommand::argument(const std::string& name, std::vector<std::string>& values, const std::string& help) {
  OptionUsage& option = describe(name, help);
  option.required = option.repeatable = true;
  app_.add_option(option.name, values)->check(refuse_empty)->required();
  return *this;
}

Subcommand& Subcommand::option(const std::string& name, std::string& value, const std::string& help) {
  const OptionUsage& option = describe(name, value.empty() ? help : fmt::format("{} (default: {})", help, value));
  app_.add_option(option.name, value)->check(refuse_empty);
  return *this;
}

Subcommand& Subcommand::option(const std::string& name, std::optional<std::string>& value, const std::string& help) {
  const auto store = [&value](const std::string& text) { value = text; };
  app_.add_option_function<std::string>(describe(name, help).name, store)->check(refuse_empty);
  return *this;
}

Subcommand& Subcommand::option(const std::string& name, std::vector<std::string>& values, const std::string& help) {
  OptionUsage& option = describe(name, help + "; repeatable");
  option.repeatable = true;
  app_.add_option(option.name, values)->check(refuse_empty)->allow_extra_args(false);
  return *this;
}

Subcommand& Subcommand::option(const std::string& name, std::optional<std::int64_t>& value, const std::string& help,
                               std::int64_t least) {
  const std::string bare = describe(name, help, "N").name;
  const auto store = [&value, bare, least](const std::string& text) { value = parse_integer(bare, text, least); };
  app_.add_option_function<std::string>(bare, store);
  return *this;
}

Subcommand& Subcommand::choice(const std::string& name, std::vector<std::string> choices,
                               const std::function<void(const std::string&)>& store, const std::string& help) {
  OptionUsage& option = describe(name, help, "NAME");
  option.choices = std::move(choices);
  app_.add_option_function<std::string>(
      option.name, [bare = option.name, store](const std::string& text) { parse_option(bare, text, store); });
  return *this;
}

Subcommand& Subcommand::required_option(const std::string& name, std::string& value, const std::string& help) {
  OptionUsage& option = describe(name, help);
  option.required = true;
  app_.add_option(option.name, value)->check(refuse_empty)->required();
  return *this;
}

Subcommand& Subcommand::flag(const std::string& name, bool& value, const std::string& help) {
  app_.add_flag(describe(name, help, "").name, value, help);
  return *this;
}

Subcommand& Subcommand::begin_section(std::string title) {
  section_ = std::move(title);
  return *this;
}

Subcommand& Subcommand::exclusive(const std::string& one, const std::string& other) {
  app_.get_option(one)->excludes(other);
  return *this;
}

Subcommand& Subcommand::optional(const std::string& name) {
  app_.get_option(name)->required(false);
  std::ranges::find(usage_.options, name, &OptionUsage::name)->required = false;
  return *this;
}

Subcommand& Subcommand::after_dashes(std::vector<std::string>& words) {
  after_dashes_ = &words;
  usage_.takes_more_after_dashes = true;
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
  usage_.examples.push_back(text);
  return *this;
}

void Subcommand::run(std::function<int()> action) { action_ = std::move(action); }

CommandLine::CommandLine()
    : app_{std::make_unique<CLI::App>("Finds the fastest correct config of GPU kernels for your shapes.", "tunefarm")} {
  app_->set_version_flag("--version", "tunefarm " TUNEFARM_VERSION);
  app_->require_subcommand(0, 1);
  subcommands_.emplace_back(*app_).describe("--version", "Print the version", "");
}

CommandLine::~CommandLine() = default;

Subcommand& CommandLine::add(const std::string& name, const std::string& summary) {
  const std::size_t space = name.find(' ');
  if (space == std::string::npos) return subcommands_.emplace_back(*app_->add_subcommand(name, summary));
  CLI::App* const group = app_->get_subcommand(name.substr(0, space))->require_subcommand(0, 1);
  return subcommands_.emplace_back(*group->add_subcommand(name.substr(space + 1), summary));
}

std::vector<CommandUsage> CommandLine::usage() const {
  std::vector<CommandUsage> all(subcommands_.size());
  std::ranges::transform(subcommands_, all.begin(), &Subcommand::usage_);
  return all;
}

const Subcommand& CommandLine::chosen() const {
  const CLI::App* app = app_.get();
  while (!app->get_subcommands().empty()) app = app->get_subcommands().front();
  return *std::ranges::find(subcommands_, app, [](const Subcommand& each) { return &std::as_const(each.app_); });
}

std::function<int()> CommandLine::parse(std::vector<std::string> words) {
  check_command_names(*app_, words);
  const std::string line = fmt::format("tunefarm {} ", join(words, " "));
  for (const Subcommand& command : subcommands_) {
    if (command.after_dashes_ == nullptr || !line.starts_with(command.usage_.name + " ")) continue;
    const auto dashes = std::ranges::find(words, "--");
    if (dashes != words.end()) command.after_dashes_->assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  try {
    app_->parse(std::vector<std::string>{words.rbegin(), words.rend()});
  } catch (const CLI::CallForVersion& version) {
    return printing(fmt::format("{}\n", version.what()));
  } catch (const CLI::CallForHelp&) {
    return printing(help_text(chosen().usage_, usage(), terminal_of(stdout).value_or(Terminal{120}).columns));
  } catch (const CLI::ParseError& error) {
    throw InputError{"{}; see '{} --help'", error.what(), chosen().usage_.name};
  }
  if (chosen().action_) return chosen().action_;
  throw InputError{"name a command: {}; see '{} --help'", join(command_names(chosen().app_), ", "),
                   chosen().usage_.name};
}

}  // namespace tunefarm
