#pragma once

#include "cli/options.h"
#include "cli/table_lines.h"
#include "client/db/spool.h"

namespace tunefarm {

// A Table that may have millions of rows. It knows its format from the start, and spools what it will print.
class LongTable {
 public:
  LongTable(std::vector<std::string> columns, const FormatOptions& format);

  void add_row(std::vector<Cell> row);
  [[nodiscard]] std::int64_t size() const { return size_; }

  // To standard output. For people, a table with no rows is left out.
  void print() const;

 private:
  std::vector<std::string> columns_;
  FormatOptions format_;
  TextLayout layout_;
  client::Spool<std::string> lines_;
  std::int64_t size_ = 0;
};

}  // namespace tunefarm
