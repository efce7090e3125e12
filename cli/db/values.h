#pragma once

#include <string>
#include <vector>

#include "cli/options.h"
#include "client/db/item.h"

// An item's value in a table: one column for people, and one for each field otherwise.
namespace tunefarm {

void add_value_columns(std::vector<std::string>& columns, const std::string& side, const FormatOptions& format);
void add_value_cells(std::vector<Cell>& row, const client::ItemValue& value, const FormatOptions& format);

}  // namespace tunefarm
