#include "tests/system/manual/page.h"

#include <regex>

#include "common/base/error.h"
#include "common/base/text.h"
#include "tests/support/test.h"

namespace tunefarm::test {
namespace {

std::string anchor_of(std::string_view heading) {
  std::string anchor;
  for (const char c : to_lower(trim(heading.substr(heading.find(' '))))) {
    if (is_identifier_char(c) || c == '-' || c == ' ') anchor += c == ' ' ? '-' : c;
  }
  return anchor;
}

void read_comment(const std::string& line, Block& block) {
  static const std::regex form{R"(<!-- (file|prints|not run): (\S.*) -->)"};
  std::smatch match;
  if (!std::regex_match(line, match, form)) throw Error{"{}: unknown comment {}", block.place, line};
  if (match[1] == "file") block.file = match[2];
  if (match[1] == "prints") block.prints.push_back(match[2]);
  if (match[1] == "not run") block.is_run = false;
}

void read_prose(const std::string& line, Page& page) {
  if (line.starts_with('#')) page.anchors.insert(anchor_of(line));
  for (std::size_t at = line.find("]("); at != std::string::npos; at = line.find("](", at + 1)) {
    page.links.push_back(line.substr(at + 2, line.find(')', at) - at - 2));
  }
}

}  // namespace

bool Block::is_shell() const {
  return !file &&
         !std::set<std::string>{"cmake", "cpp", "csv", "json", "python", "sql", "toml", "yaml"}.contains(language);
}

Page parse_page(const std::string& name, std::string_view text) {
  Page page;
  std::optional<Block> next;
  bool is_fenced = false;
  int number = 0;
  for (const std::string_view whole : split(text, '\n')) {
    const std::string line{trim(whole)};
    const bool is_fence = line.starts_with("```");
    ++number;
    if (next && is_fenced) {
      if (is_fence) page.blocks.push_back(*std::exchange(next, std::nullopt));
      if (next) next->text.append(whole) += '\n';
      is_fenced = !is_fence;
    } else if (is_fence || line.starts_with("<!--")) {
      Block& block = next ? *next : next.emplace();
      block.place = fmt::format("{}:{}", name, number);
      is_fenced = is_fence;
      if (is_fence) block.language = line.substr(3);
      if (!is_fence) read_comment(line, block);
    } else if (next) {
      break;
    } else {
      read_prose(line, page);
    }
  }
  if (next) throw Error{"{}: no whole block follows", next->place};
  return page;
}

std::string text_of(const fs::path& file) { return read_file(source_path(file), 1 << 20); }

Page read_page(const fs::path& file) { return parse_page(file, text_of(file)); }

std::vector<fs::path> all_pages() {
  std::vector<fs::path> pages{"README.md", "CHANGELOG.md", "CONTRIBUTING.md"};
  for (const fs::path& path : fs::recursive_directory_iterator{source_path("docs")}) {
    if (path.extension() == ".md") pages.push_back("docs" / path.lexically_relative(source_path("docs")));
  }
  return pages;
}

std::vector<std::vector<std::string>> tunefarm_commands(const std::string& script) {
  static const std::regex continuation{R"(\\\n)"};
  static const std::regex call{
      R"((?:^|\n|&&|\||;) *(?:\w+=\S* +)*(?:\S*/)?tunefarm ((?:'[^']*'|"[^"]*"|(?!2>)[^\n&|;<>#'"])*))"};
  const std::string lines = std::regex_replace(script, continuation, " ");
  std::vector<std::vector<std::string>> commands;
  for (std::sregex_iterator match{lines.begin(), lines.end(), call}; match != std::sregex_iterator{}; ++match) {
    commands.push_back(quoted_words(match->str(1)));
  }
  return commands;
}

}  // namespace tunefarm::test
