#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/base/files.h"

namespace tunefarm::test {

// A fenced block, with what the comments above it say. CONTRIBUTING.md lists those.
struct Block {
  std::string place;  // "README.md:12".
  std::string language;
  std::string text;
  std::optional<std::string> file;
  std::vector<std::string> prints;
  bool is_run = true;

  // Any language that is not known to be something else, so that no spelling lets a command escape.
  [[nodiscard]] bool is_shell() const;
};

struct Page {
  std::vector<Block> blocks;
  std::vector<std::string> links;
  std::set<std::string> anchors;  // Of its headings, as GitHub makes them.
};

// Throws Error for a comment that is unknown, has no value or stands above no block.
Page parse_page(const std::string& name, std::string_view text);

// These take and give paths from the repository's root.
std::string text_of(const fs::path& file);
Page read_page(const fs::path& file);
std::vector<fs::path> all_pages();

// The words after "tunefarm" of each command in a shell script that starts with it.
std::vector<std::vector<std::string>> tunefarm_commands(const std::string& script);

}  // namespace tunefarm::test
