#include "cli/text_table.h"

#include <algorithm>
#include <numeric>

#include "common/base/text.h"

namespace tunefarm {
namespace {

using Widths = std::vector<std::size_t>;

constexpr std::size_t column_gap = 2;
constexpr std::size_t caption_indent = 2;
// Words that are broken narrower than this are harder to read than a list.
constexpr std::size_t narrowest_text = 14;

std::size_t widest(const auto& texts) {
  std::size_t width = 0;
  for (const auto& text : texts) width = std::max(width, width_of(text));
  return width;
}

Widths widths_by(const std::vector<TextColumn>& columns, const auto& width) {
  Widths widths(columns.size());
  std::ranges::transform(columns, widths.begin(), width);
  return widths;
}

std::size_t full_width(const TextColumn& column) { return widest(column.cells); }

std::size_t width_for_heading(const TextColumn& column) {
  return column.holds_numbers ? full_width(column) : width_of(column.cells.front());
}

std::size_t width_for_words(const TextColumn& column) {
  std::size_t width = width_for_heading(column);
  for (const std::string& cell : column.cells) width = std::max(width, widest(words(cell)));
  return width;
}

std::size_t total_of(const Widths& widths) {
  return std::accumulate(widths.begin(), widths.end(), column_gap * (widths.size() - 1));
}

// Under the highest cap that fits, but none below its least.
std::optional<Widths> narrowed(Widths widths, const Widths& least, std::size_t lowest_cap, std::size_t room) {
  for (std::size_t cap = room; cap >= lowest_cap; --cap) {
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::min(widths[i], std::max(cap, least[i]));
    if (total_of(widths) <= room) return widths;
  }
  return std::nullopt;
}

// Words are broken only if they must be.
std::optional<Widths> widths_within(const std::vector<TextColumn>& columns, std::size_t room) {
  const Widths full = widths_by(columns, full_width);
  if (auto fitted = narrowed(full, widths_by(columns, width_for_words), narrowest_text / 2, room)) return fitted;
  return narrowed(full, widths_by(columns, width_for_heading), narrowest_text, room);
}

std::string grid_row(const std::vector<TextColumn>& columns, std::size_t row, const Widths& widths, std::size_t start) {
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < columns.size(); start += widths[i++] + column_gap) {
    const std::vector<std::string> parts = wrap(columns[i].cells[row], std::max<std::size_t>(widths[i], 2));
    lines.resize(std::max(lines.size(), parts.size()));
    for (std::size_t k = 0; k < parts.size(); ++k) {
      const std::size_t indent = columns[i].holds_numbers ? widths[i] - width_of(parts[k]) : 0;
      lines[k].append(start + indent - width_of(lines[k]), ' ').append(parts[k]);
    }
  }
  for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
  return join(lines, "\n");
}

// `captions` has one for each row and the heading, or none.
std::string grid(const std::vector<TextColumn>& columns, const Widths& widths, const Terminal& terminal,
                 const std::vector<std::string>& captions = {}) {
  const std::size_t start = captions.empty() ? 0 : caption_indent;
  std::string text = terminal.bold(grid_row(columns, 0, widths, start)) + "\n";
  for (std::size_t row = 1; row < columns.front().cells.size(); ++row) {
    if (!captions.empty() && (row == 1 || captions[row] != captions[row - 1])) {
      text += join(wrap(captions[row], terminal.columns), "\n") + "\n";
    }
    text += grid_row(columns, row, widths, start) + "\n";
  }
  return text;
}

std::string rows_as_lists(const std::vector<TextColumn>& columns, const Terminal& terminal) {
  std::size_t indent = 0;
  for (const TextColumn& column : columns) indent = std::max(indent, width_of(column.cells.front()) + column_gap);
  std::string text;
  for (std::size_t row = 1; row < columns.front().cells.size(); ++row) {
    if (row > 1) text += "\n";
    for (const TextColumn& column : columns) {
      std::string margin = terminal.bold(column.cells[0]).append(indent - width_of(column.cells[0]), ' ');
      for (const std::string& line : wrap(column.cells[row], std::max(terminal.columns, indent + 2) - indent)) {
        text += margin + line + "\n";
        margin.assign(indent, ' ');
      }
    }
  }
  return text;
}

}  // namespace

std::string lay_out(const std::vector<TextColumn>& columns, const std::optional<Terminal>& terminal) {
  const Widths full = widths_by(columns, full_width);
  if (!terminal || total_of(full) <= terminal->columns) return grid(columns, full, terminal.value_or(Terminal{}));
  std::vector<TextColumn> others = columns;
  std::vector<std::string> captions;
  if (const auto caption = std::ranges::find_if(others, &TextColumn::is_caption);
      caption != others.end() && others.size() > 1) {
    captions = std::move(caption->cells);
    others.erase(caption);
  }
  const std::optional<Widths> fitted =
      widths_within(others, terminal->columns - (captions.empty() ? 0 : caption_indent));
  return fitted ? grid(others, *fitted, *terminal, captions) : rows_as_lists(columns, *terminal);
}

}  // namespace tunefarm
