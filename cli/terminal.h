#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tunefarm {

struct Terminal {
  std::size_t columns = 80;
  std::size_t rows = 24;
  // Bold counts as colour. False if NO_COLOR is set and not empty.
  bool has_colour = false;

  [[nodiscard]] std::string bold(std::string_view text) const;
  // What replaces all that it shows with as many of these whole lines as it has room for.
  [[nodiscard]] std::string screen(std::string_view lines) const;
};

// Nothing for a pipe, a file, or TERM=dumb. COLUMNS overrides the width. Ask again to follow a resize.
std::optional<Terminal> terminal_of(std::FILE* stream);

// Without control characters, so that a compiler's log or a user's name cannot break a line or steer the terminal.
std::string printable(std::string_view text);

// The columns that printable UTF-8 takes. An East Asian character takes two.
std::size_t width_of(std::string_view text);

// The longest start of `text` that fits in `width`.
std::string_view clip(std::string_view text, std::size_t width);

// At least one line, each within `width`, which is 2 or more. Only a word that is longer than a line is broken, and
// only the space at a break is lost.
std::vector<std::string> wrap(std::string_view text, std::size_t width);

}  // namespace tunefarm
