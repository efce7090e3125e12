#include "cli/table.h"

#include <algorithm>
#include <cmath>

#include "common/base/csv.h"
#include "common/base/error.h"
#include "common/base/json.h"
#include "common/base/overloaded.h"
#include "common/base/text.h"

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
  return std::visit(Overloaded{[](std::monostate) { return std::string{"-"}; },
                               [](const std::string& text) { return printable(text); },
                               [](std::int64_t number) { return std::to_string(number); },
                               [](double number) { return four_digits(number); },
                               [](const std::vector<NamedValue>& values) { return printable(assignments(values)); }},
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

template <class Row, class Convert>
std::vector<std::string> converted(const Row& row, const Convert& convert) {
  std::vector<std::string> fields(row.size());
  std::ranges::transform(row, fields.begin(), convert);
  return fields;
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

std::string Table::text(const std::optional<Terminal>& terminal) const {
  std::vector<std::vector<std::string>> texts{converted(columns_, printable)};
  for (const auto& row : rows_) texts.push_back(converted(row, as_text));
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const bool holds_numbers = std::ranges::any_of(rows_, [&](const auto& row) { return is_number(row[i]); });
    std::size_t width = 0;
    for (const auto& row : texts) width = std::max(width, width_of(row[i]));
    for (auto& row : texts) row[i].insert(holds_numbers ? 0 : row[i].size(), width - width_of(row[i]), ' ');
  }
  std::string lines;
  for (const auto& row : texts) {
    std::string line = join(row, "  ");
    line.erase(line.find_last_not_of(' ') + 1);
    lines += (lines.empty() && terminal ? terminal->bold(line) : line) + '\n';
  }
  return lines;
}

void Table::print_text(std::FILE* out) const { fmt::print(out, "{}", text(terminal_of(out))); }

std::string Table::csv() const {
  std::string lines = csv_line(columns_);
  for (const auto& row : rows_) lines += csv_line(converted(row, as_csv));
  return lines;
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
