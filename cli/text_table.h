#pragma once

#include "cli/terminal.h"

namespace tunefarm {

struct TextColumn {
  std::vector<std::string> cells;  // Printable. The first is the heading.
  bool holds_numbers = false;
  bool is_caption = false;  // Long, the same for several rows, and of use only in one piece.
};

// Aligned, with numbers on the right and one line a row. To fit a terminal, a caption goes on a line above its rows and
// the widest text is wrapped; if that is not enough, each row becomes a list of "heading  value". Nothing is ever cut
// off. The columns are equally long.
std::string lay_out(const std::vector<TextColumn>& columns, const std::optional<Terminal>& terminal);

}  // namespace tunefarm
