#pragma once

#include <span>
#include <string>

namespace tunefarm {

// With RFC 4180 quoting, and a newline. Text that a spreadsheet would run as a formula gets a leading apostrophe; a
// number, or a perf config such as "-1,4", does not.
std::string csv_line(std::span<const std::string> fields);

}  // namespace tunefarm
