#include "cli/db/long_table.h"

#include "common/base/csv.h"

namespace tunefarm {

LongTable::LongTable(std::vector<std::string> columns, const FormatOptions& format)
    : columns_{std::move(columns)}, format_{format}, layout_{columns_} {}

void LongTable::add_row(std::vector<Cell> row) {
  normalise_row(row, columns_.size());
  lines_.add(format_.csv ? csv_row(row) : format_.json ? json_element(columns_, row, size_ == 0) : layout_.fit(row));
  ++size_;
}

void LongTable::print() const {
  const auto put = [](std::string_view text) { fmt::print("{}", text); };
  if (format_.csv) {
    put(csv_line(columns_));
    for_each_row(lines_.rows(), put);
  } else if (format_.json) {
    for_each_row(lines_.rows(), put);
    put(json_end(size_ == 0));
  } else if (size_ > 0) {
    put(layout_.heading(terminal_of(stdout)));
    for_each_row(lines_.rows(), [&](const std::string& fitted) { put(layout_.line(fitted)); });
  }
}

}  // namespace tunefarm
