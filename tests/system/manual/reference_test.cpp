#include <regex>

#include "cli/commands.h"
#include "common/base/text.h"
#include "tests/support/site.h"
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

TEST_CASE("every relative link and anchor in the manual resolves, and the README leads to every page") {
  std::set<fs::path> indexed{"README.md"};
  for (const fs::path& page : all_pages()) {
    for (const std::string& link : read_page(page).links) {
      if (contains(link, "://")) continue;
      const std::vector<std::string_view> parts = split(link, '#');
      const fs::path target = parts[0].empty() ? page : (page.parent_path() / parts[0]).lexically_normal();
      if (page == "README.md") indexed.insert(target);
      const bool resolves = fs::exists(source_path(target)) &&
                            (parts.size() == 1 || read_page(target).anchors.contains(std::string{parts[1]}));
      CAPTURE(page, link);
      CHECK(resolves);
    }
  }
  for (const fs::path& page : all_pages()) {
    if (!indexed.contains(page)) FAIL_CHECK("README.md lacks " << page.string());
  }
}

TEST_CASE("the command reference is what the program prints, and has every command and option") {
  const std::string page = text_of("docs/reference/commands.md");
  if (run_to_end({.arguments = {program_folder() / "tunefarm", "--help-markdown"}}).output != page) {
    FAIL("it is out of date; run: tunefarm --help-markdown > docs/reference/commands.md");
  }
  const std::vector<CommandUsage> all = declared_commands();
  for (const CommandUsage& command : std::span{all}.subspan(1)) {
    if (!contains(page, "### `" + command.name.substr(command.name.find(' ') + 1))) {
      FAIL_CHECK(command.name << " is in none of the groups in cli/main.cpp");
    }
    for (const OptionUsage& option : command.options) CHECK_CONTAINS(page, option.help);
  }
}

TEST_CASE("the reference names every key of a campaign and of a manifest") {
  const std::string pages = text_of("docs/reference/campaigns.md") + text_of("docs/reference/manifest.md");
  std::set<std::string> keys;
  for (const fs::path& file : fs::recursive_directory_iterator{source_path("spec")}) {
    if (file.extension() != ".cpp") continue;
    for (const std::string& list : matches_in(text_of(file), R"(allow_keys\(\s*\{([^}]*))")) {
      keys.merge(matches_in(list, R"re("(\w+)")re"));
    }
  }
  CHECK(keys.size() > 60);
  keys.erase("library");  // Only in the manifests that tunefarm itself writes for MIOpen's solvers.
  for (const std::string& key : keys) {
    if (!contains(pages, "`" + key + "`") && !contains(pages, "[" + key + "]")) FAIL_CHECK("it lacks " << key);
  }
}

}  // namespace tunefarm::test
