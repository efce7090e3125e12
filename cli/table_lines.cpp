#include "cli/table_lines.h"

#include <algorithm>
#include <cmath>

#include "common/base/csv.h"
#include "common/base/error.h"
#include "common/base/json.h"
#include "common/base/overloaded.h"
#include "common/base/text.h"
#include "common/domain/config_text.h"

namespace tunefarm {
namespace {

std::string four_digits(double number) {
  // The exponent is read after rounding, so that 9.9996 becomes 10.00.
  std::string scientific = fmt::format("{:.3e}", number);
  const int exponent = std::stoi(scientific.substr(scientific.find('e') + 1));
  if (exponent < -6 || exponent > 11) return scientific;
  return fmt::format("{:.{}f}", number, std::max(0, 3 - exponent));
}

std::string assignments(const std::vector<NamedValue>& values) {
  return join(strings_of(values, [](const NamedValue& each) { return each.name + "=" + each.value.text(); }), " ");
}

nlohmann::ordered_json object_of(const std::vector<NamedValue>& values) {
  auto object = nlohmann::ordered_json::object();
  for (const auto& [name, value, is_boolean] : values) {
    if (is_boolean) {
      object[name] = value.truth();
    } else if (value.is_string()) {
      object[name] = value.string();
    } else {
      object[name] =
          value.is_integer() ? nlohmann::ordered_json(value.integer()) : nlohmann::ordered_json(value.real());
    }
  }
  return object;
}

std::string as_text(const Cell& cell) {
  return std::visit(
      Overloaded{
          [](std::monostate) { return std::string{"-"}; }, [](const std::string& text) { return printable(text); },
          [](std::int64_t number) { return std::to_string(number); }, [](double number) { return four_digits(number); },
          [](const std::vector<NamedValue>& values) { return printable(with_plain_values(assignments(values))); }},
      cell);
}

bool is_number(const Cell& cell) {
  return std::holds_alternative<std::int64_t>(cell) || std::holds_alternative<double>(cell);
}

std::string as_csv(const Cell& cell) {
  return std::visit(Overloaded{[](std::monostate) { return std::string{}; },
                               [](const std::vector<NamedValue>& values) { return assignments(values); },
                               [](const auto& value) { return fmt::format("{}", value); }},
                    cell);
}

nlohmann::ordered_json as_json(const Cell& cell) {
  return std::visit(Overloaded{[](std::monostate) { return nlohmann::ordered_json{}; },
                               [](const std::vector<NamedValue>& values) { return object_of(values); },
                               [](const auto& value) { return nlohmann::ordered_json(value); }},
                    cell);
}

// No printable text has it.
constexpr char cell_end = '\t';

}  // namespace

void normalise_row(std::vector<Cell>& row, std::size_t columns) {
  if (row.size() != columns) throw Error{"a row has {} cells for {} columns", row.size(), columns};
  for (Cell& cell : row) {
    if (const auto* number = std::get_if<double>(&cell); number != nullptr && !std::isfinite(*number)) cell = Cell{};
  }
}

TextLayout::TextLayout(const std::vector<std::string>& columns)
    : columns_(columns.size()), heading_{fit({columns.begin(), columns.end()})} {}

std::string TextLayout::fit(const std::vector<Cell>& row) {
  std::string fitted;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const std::string text = as_text(row[i]);
    columns_[i].width = std::max(columns_[i].width, width_of(text));
    columns_[i].holds_numbers = columns_[i].holds_numbers || is_number(row[i]);
    fitted.append(text).push_back(cell_end);
  }
  return fitted;
}

std::string TextLayout::heading(const std::optional<Terminal>& terminal) const {
  return terminal ? terminal->bold(padded(heading_)) + '\n' : line(heading_);
}

std::string TextLayout::padded(std::string_view fitted) const {
  std::string line;
  for (const Column& column : columns_) {
    const std::string_view text = take_field(fitted, cell_end);
    const std::size_t padding = column.width - width_of(text);
    line.append(column.holds_numbers ? padding : 0, ' ')
        .append(text)
        .append(column.holds_numbers ? 2 : padding + 2, ' ');
  }
  line.erase(line.find_last_not_of(' ') + 1);
  return line;
}

std::string csv_row(const std::vector<Cell>& row) { return csv_line(strings_of(row, as_csv)); }

std::string json_element(const std::vector<std::string>& columns, const std::vector<Cell>& row, bool is_first) {
  auto object = nlohmann::ordered_json::object();
  for (std::size_t i = 0; i < row.size(); ++i) object[columns[i]] = as_json(row[i]);
  return (is_first ? "[\n  " : ",\n  ") + object.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

std::string_view json_end(bool is_empty) { return is_empty ? "[]\n" : "\n]\n"; }

}  // namespace tunefarm
