#include "cli/db/values.h"

namespace tunefarm {

void add_value_columns(std::vector<std::string>& columns, const std::string& side, const FormatOptions& format) {
  if (format.for_people()) return columns.push_back(side);
  for (const char* const field : {"time_ms", "workspace_bytes", "algorithm", "config", "hash"}) {
    columns.push_back(side + "_" + field);
  }
}

void add_value_cells(std::vector<Cell>& row, const client::ItemValue& value, const FormatOptions& format) {
  if (format.for_people()) return row.push_back(value == client::ItemValue{} ? Cell{} : Cell{value.describe()});
  row.insert(row.end(), {cell(value.time), cell(value.workspace_bytes), cell(value.algorithm), cell(value.config),
                         cell(value.hash)});
}

}  // namespace tunefarm
