#include "cli/table.h"

#include <fmt/format.h>

#include "cli/table_lines.h"
#include "common/base/csv.h"

namespace tunefarm {

Table::Table(std::vector<std::string> columns) : columns_{std::move(columns)} {}

void Table::add_row(std::vector<Cell> row) {
  normalise_row(row, columns_.size());
  rows_.push_back(std::move(row));
}

std::string Table::text(const std::optional<Terminal>& terminal) const {
  TextLayout layout{columns_};
  std::vector<std::string> fitted;
  for (const auto& row : rows_) fitted.push_back(layout.fit(row));
  std::string lines = layout.heading(terminal);
  for (const std::string& row : fitted) lines += layout.line(row);
  return lines;
}

void Table::print_text(std::FILE* out) const { fmt::print(out, "{}", text(terminal_of(out))); }

std::string Table::csv() const {
  std::string lines = csv_line(columns_);
  for (const auto& row : rows_) lines += csv_row(row);
  return lines;
}

void Table::print_json(std::FILE* out) const {
  for (const auto& row : rows_) fmt::print(out, "{}", json_element(columns_, row, &row == &rows_.front()));
  fmt::print(out, "{}", json_end(rows_.empty()));
}

}  // namespace tunefarm
