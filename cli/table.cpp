#include "cli/table.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "common/error.h"
#include "common/overloaded.h"
#include "common/text.h"

namespace tunefarm {
namespace {

std::string four_digits(double number) {
  // The exponent is read after rounding, so that 9.9996 becomes 10.00.
  std::string scientific = fmt::format("{:.3e}", number);
  const int exponent = std::stoi(scientific.substr(scientific.find('e') + 1));
  if (exponent < -6 || exponent > 11) return scientific;
  return fmt::format("{:.{}f}", number, std::max(0, 3 - exponent));
}

// Keeps a compiler's log or a user's name from breaking the row or steering the terminal.
std::string printable(std::string_view text) {
  std::string result;
  for (const unsigned char byte : text) {
    const bool ends_c1_control = result.ends_with('\xC2') && byte >= 0x80 && byte < 0xA0;
    if (ends_c1_control) result.pop_back();
    result += ends_c1_control || byte < ' ' || byte == 0x7F ? ' ' : static_cast<char>(byte);
  }
  return result;
}

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

std::string as_text(const Cell& cell) {
  return std::visit(Overloaded{[](std::monostate) { return std::string{"-"}; },
                               [](const std::string& text) { return printable(text); },
                               [](std::int64_t number) { return std::to_string(number); },
                               [](double number) { return four_digits(number); }},
                    cell);
}

bool is_formula(std::string_view text) {
  if (text.find_first_of("=+-@\t\r") != 0) return false;
  // A perf config may start with a negative number. It can call nothing and reach no other sheet or program.
  const bool starts_with_number = parse_number<double>(text.substr(0, text.find(','))).has_value();
  return !starts_with_number || text.find_first_of("(|!=") != std::string_view::npos;
}

std::string csv_field(const std::string& text) {
  std::string field = is_formula(text) ? "'" + text : text;
  if (field.find_first_of(",\"\r\n") == std::string::npos) return field;
  std::string quoted = "\"";
  for (const char c : field) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string as_csv(const Cell& cell) {
  return std::visit(
      Overloaded{[](std::monostate) { return std::string{}; }, [](const std::string& text) { return csv_field(text); },
                 [](auto number) { return fmt::format("{}", number); }},
      cell);
}

nlohmann::ordered_json as_json(const Cell& cell) {
  return std::visit(Overloaded{[](std::monostate) { return nlohmann::ordered_json{}; },
                               [](const auto& value) { return nlohmann::ordered_json(value); }},
                    cell);
}

template <class Row, class Convert>
std::vector<std::string> converted(const Row& row, const Convert& convert) {
  std::vector<std::string> fields(row.size());
  std::ranges::transform(row, fields.begin(), convert);
  return fields;
}

struct Layout {
  std::size_t width = 0;
  bool on_the_right = false;
};

std::string aligned(const std::vector<std::string>& fields, const std::vector<Layout>& layouts) {
  std::string line;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::string padding(layouts[i].width - width_of(fields[i]), ' ');
    line += (layouts[i].on_the_right ? padding + fields[i] : fields[i] + padding) + "  ";
  }
  return line.erase(line.find_last_not_of(' ') + 1);
}

}  // namespace

Table::Table(std::vector<std::string> columns) : columns_{std::move(columns)} {}

void Table::add_row(std::vector<Cell> row) {
  if (row.size() != columns_.size()) throw Error{"a row has {} cells for {} columns", row.size(), columns_.size()};
  for (Cell& cell : row) {
    if (const auto* number = std::get_if<double>(&cell); number != nullptr && !std::isfinite(*number)) cell = Cell{};
  }
  rows_.push_back(std::move(row));
}

void Table::print_text(std::FILE* out) const {
  std::vector<std::vector<std::string>> lines{converted(columns_, printable)};
  for (const auto& row : rows_) lines.push_back(converted(row, as_text));
  std::vector<Layout> layouts(columns_.size());
  for (std::size_t i = 0; i < layouts.size(); ++i) {
    for (const auto& line : lines) layouts[i].width = std::max(layouts[i].width, width_of(line[i]));
    layouts[i].on_the_right = std::ranges::any_of(rows_, [&](const auto& row) {
      return std::holds_alternative<std::int64_t>(row[i]) || std::holds_alternative<double>(row[i]);
    });
  }
  for (const auto& line : lines) fmt::print(out, "{}\n", aligned(line, layouts));
}

void Table::print_csv(std::FILE* out) const {
  fmt::print(out, "{}\n", join(converted(columns_, csv_field), ","));
  for (const auto& row : rows_) fmt::print(out, "{}\n", join(converted(row, as_csv), ","));
}

void Table::print_json(std::FILE* out) const {
  fmt::print(out, "[");
  for (const auto& row : rows_) {
    auto object = nlohmann::ordered_json::object();
    for (std::size_t i = 0; i < row.size(); ++i) object[columns_[i]] = as_json(row[i]);
    fmt::print(out, "{}\n  {}", &row == &rows_.front() ? "" : ",",
               object.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace));
  }
  fmt::print(out, "{}]\n", rows_.empty() ? "" : "\n");
}

}  // namespace tunefarm
