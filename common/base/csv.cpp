#include "common/base/csv.h"

#include <iomanip>
#include <sstream>

#include "common/base/text.h"

namespace tunefarm {
namespace {

bool is_formula(std::string_view text) {
  if (text.find_first_of("=+-@\t\r") != 0) return false;
  // A perf config may start with a negative number. It can call nothing and reach no other sheet or program.
  const bool starts_with_number = parse_number<double>(text.substr(0, text.find(','))).has_value();
  return !starts_with_number || text.find_first_of("(|!=") != std::string_view::npos;
}

std::string csv_field(const std::string& text) {
  std::string field = is_formula(text) ? "'" + text : text;
  if (field.find_first_of(",\"\r\n") == std::string::npos) return field;
  return (std::ostringstream{} << std::quoted(field, '"', '"')).str();
}

}  // namespace

std::string csv_line(std::span<const std::string> fields) { return join(strings_of(fields, csv_field), ",") + '\n'; }

}  // namespace tunefarm
