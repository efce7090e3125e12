#include <regex>

#include "cli/commands.h"
#include "common/base/text.h"
#include "tests/support/test.h"
#include "tests/system/manual/page.h"

namespace tunefarm::test {
namespace {

std::vector<CommandUsage> declared_commands() {
  CommandLine command_line;
  add_commands(command_line);
  return command_line.usage();
}

// Runs nothing.
std::string refusal_of(const std::vector<std::string>& words) {
  CommandLine command_line;
  add_commands(command_line);
  try {
    std::ignore = command_line.parse(words);
    return {};
  } catch (const InputError& error) {
    return error.what();
  }
}

void check_commands_parse(const std::string& script) {
  for (const auto& words : tunefarm_commands(script)) {
    const std::string refusal = refusal_of(words);
    CAPTURE(words, refusal);
    CHECK(refusal.empty());
  }
}

std::set<std::string> matches_in(const std::string& text, const char* pattern) {
  const std::regex form{pattern};
  return {std::sregex_token_iterator{text.begin(), text.end(), form, 1}, std::sregex_token_iterator{}};
}

}  // namespace

TEST_CASE("the manual's reader misses no command, and refuses a comment that it does not know") {
  using Commands = std::vector<std::vector<std::string>>;
  CHECK(
      tunefarm_commands("A=1 bin/tunefarm run \\\n 'a | b' 2> log # tunefarm no\nls | tunefarm best && tunefarm x &") ==
      Commands{{"run", "a | b"}, {"best"}, {"x"}});
  CHECK_CONTAINS(refusal_of({"db", "check", "file", "--solver", "x"}), "--solver");
  const Page page = parse_page("p", "## `a --b`: c\n<!-- not run: why -->\n```\n# x\n```\n  ```console\n```\n");
  CHECK(page.anchors == std::set<std::string>{"a---b-c"});
  REQUIRE(page.blocks.size() == 2);
  CHECK_FALSE(page.blocks[0].is_run);
  CHECK((page.blocks[1].is_run && page.blocks[1].is_shell()));
  CHECK_CONTAINS(message_of([] { parse_page("p", "<!-- not run: -->\n```\n```\n"); }), "p:1: unknown comment");
  CHECK_CONTAINS(message_of([] { parse_page("p", "<!-- prints: x -->\n\n```\n```\n"); }), "no whole block");
}

TEST_CASE("every help has an example of its own command, and every example parses") {
  const std::vector<CommandUsage> all = declared_commands();
  for (const CommandUsage& command : all) {
    const std::string help = help_text(command, all, 80);
    CAPTURE(help);
    const std::string examples = help.substr(help.find("\nExamples:\n"));
    CHECK(contains(examples, "  " + command.name));
    check_commands_parse(examples);
    CHECK_FALSE(contains(help, " VALUE "));
  }
}

TEST_CASE("every tunefarm command in the manual's blocks parses") {
  for (const fs::path& page : all_pages()) {
    for (const Block& block : read_page(page).blocks) {
      // On other pages, a block with no language is a diagram or a sample of output.
      if (!block.is_shell() || (block.language.empty() && block.is_run)) continue;
      CAPTURE(block.place);
      check_commands_parse(block.text);
    }
  }
}

TEST_CASE("every relative link and anchor in the manual resolves, and its index leads to every page") {
  std::set<fs::path> indexed{"README.md", "docs/README.md"};
  for (const fs::path& page : all_pages()) {
    for (const std::string& link : read_page(page).links) {
      if (contains(link, "://")) continue;
      const std::vector<std::string_view> parts = split(link, '#');
      const fs::path target = parts[0].empty() ? page : (page.parent_path() / parts[0]).lexically_normal();
      if (page == "docs/README.md") indexed.insert(target);
      const bool resolves = fs::exists(source_path(target)) &&
                            (parts.size() == 1 || read_page(target).anchors.contains(std::string{parts[1]}));
      CAPTURE(page, link);
      CHECK(resolves);
    }
  }
  for (const fs::path& page : all_pages()) {
    if (!indexed.contains(page)) FAIL_CHECK("docs/README.md lacks " << page.string());
  }
}

TEST_CASE("the command reference names every command and option, and no other option") {
  const std::string page = text_of("docs/reference/commands.md");
  std::set<std::string> options{"--help", "--gdb"};  // The second is of the script that `reproduce` writes.
  const std::vector<CommandUsage> all = declared_commands();
  for (const CommandUsage& command : all) {
    for (const OptionUsage& option : command.options) {
      if (!option.is_argument()) options.insert(option.name);
    }
    if (&command == &all.front()) continue;
    const std::string name = "`" + command.name.substr(command.name.find(' ') + 1);
    if (!contains(page, name + " ") && !contains(page, name + "`")) FAIL_CHECK("it lacks " << command.name);
  }
  const std::set<std::string> named = matches_in(page, "[ `](--[a-z][a-z-]*)");
  std::vector<std::string> on_one_side_only;
  std::ranges::set_symmetric_difference(options, named, std::back_inserter(on_one_side_only));
  CAPTURE(on_one_side_only);
  CHECK(on_one_side_only.empty());
}

TEST_CASE("the reference names every message and its fields, and every table and view") {
  const auto check = [](const std::string& page, const std::set<std::string>& names) {
    CHECK_FALSE(names.empty());
    for (const std::string& name : names) {
      if (!contains(page, "`" + name + "`")) FAIL_CHECK("the reference lacks `" << name << "`");
    }
  };
  const std::string protocol = text_of("docs/reference/protocol.md");
  for (const char* header : {"common/protocol/messages.h", "common/protocol/executor.h", "common/protocol/miopen.h"}) {
    check(protocol, matches_in(text_of(header), R"re(tag = "(\w+)")re"));
  }
  for (const std::string& fields :
       matches_in(text_of("common/protocol/messages.cpp"), R"(NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE\(\w+,([^)]*))")) {
    check(protocol, matches_in(fields, R"((\w+))"));
  }
  std::string migrations;
  for (const fs::path& file : fs::directory_iterator{source_path("schema")}) migrations += text_of(file);
  std::set<std::string> relations = matches_in(migrations, R"(CREATE (?:TABLE|VIEW) ([\w.]+))");
  for (const std::string& dropped : matches_in(migrations, R"(DROP (?:TABLE|VIEW) ([\w.]+))")) relations.erase(dropped);
  check(text_of("docs/reference/schema.md") + text_of("docs/sql.md"), relations);
}

}  // namespace tunefarm::test
