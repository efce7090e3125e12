#include "cli/text_table.h"

#include <algorithm>
#include <numeric>

namespace tunefarm {
namespace {

using Widths = std::vector<std::size_t>;

constexpr std::size_t column_gap = 2;
// Text that is wrapped narrower than this is harder to read than a list.
constexpr std::size_t narrowest_text = 14;

std::size_t full_width(const TextColumn& column) {
  std::size_t width = 0;
  for (const std::string& cell : column.cells) width = std::max(width, width_of(cell));
  return width;
}

// Each text column is at most `cap` wide, unless its heading is wider.
Widths capped_widths(const std::vector<TextColumn>& columns, Widths widths, std::size_t cap) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!columns[i].holds_numbers) widths[i] = std::min(widths[i], std::max(cap, width_of(columns[i].cells.front())));
  }
  return widths;
}

std::optional<Widths> widths_within(const std::vector<TextColumn>& columns, const Widths& full, std::size_t room) {
  for (std::size_t cap = room; cap >= narrowest_text; --cap) {
    Widths widths = capped_widths(columns, full, cap);
    if (std::accumulate(widths.begin(), widths.end(), column_gap * (widths.size() - 1)) <= room) return widths;
  }
  return std::nullopt;
}

std::string grid_row(const std::vector<TextColumn>& columns, std::size_t row, const Widths& widths) {
  std::vector<std::string> lines;
  std::size_t start = 0;
  for (std::size_t i = 0; i < columns.size(); start += widths[i++] + column_gap) {
    const std::vector<std::string> parts = wrap(columns[i].cells[row], std::max<std::size_t>(widths[i], 2));
    lines.resize(std::max(lines.size(), parts.size()));
    for (std::size_t k = 0; k < parts.size(); ++k) {
      const std::size_t indent = columns[i].holds_numbers ? widths[i] - width_of(parts[k]) : 0;
      lines[k].append(start + indent - width_of(lines[k]), ' ').append(parts[k]);
    }
  }
  std::string text;
  for (const std::string& line : lines) text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  return text;
}

std::string grid(const std::vector<TextColumn>& columns, const Widths& widths, const Terminal& terminal) {
  std::string heading = grid_row(columns, 0, widths);
  heading.pop_back();
  std::string text = terminal.bold(heading) + "\n";
  for (std::size_t row = 1; row < columns.front().cells.size(); ++row) text += grid_row(columns, row, widths);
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
  Widths full(columns.size());
  std::ranges::transform(columns, full.begin(), full_width);
  if (!terminal) return grid(columns, full, Terminal{});
  const std::optional<Widths> fitted = widths_within(columns, full, terminal->columns);
  return fitted ? grid(columns, *fitted, *terminal) : rows_as_lists(columns, *terminal);
}

}  // namespace tunefarm
