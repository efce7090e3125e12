#pragma once

#include "cli/table.h"

// How one row of a table is printed in each format. table.h describes the formats.
namespace tunefarm {

// Throws unless the row has one cell for each column. A number that is not finite becomes a missing value.
void normalise_row(std::vector<Cell>& row, std::size_t columns);

// Aligns rows, each of which must be fitted before the first line is made.
class TextLayout {
 public:
  explicit TextLayout(const std::vector<std::string>& columns);

  // Widens the columns as needed, and gives the row's texts in one string, for `line`.
  std::string fit(const std::vector<Cell>& row);

  [[nodiscard]] std::string heading(const std::optional<Terminal>& terminal) const;
  [[nodiscard]] std::string line(std::string_view fitted) const { return padded(fitted) + '\n'; }

 private:
  struct Column {
    std::size_t width = 0;
    bool holds_numbers = false;
  };

  [[nodiscard]] std::string padded(std::string_view fitted) const;

  std::vector<Column> columns_;
  std::string heading_;
};

// With its line ending.
std::string csv_row(const std::vector<Cell>& row);

// An element of a JSON array, with all that precedes it, and what closes the array.
std::string json_element(const std::vector<std::string>& columns, const std::vector<Cell>& row, bool is_first);
std::string_view json_end(bool is_empty);

}  // namespace tunefarm
