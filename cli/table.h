#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <variant>
#include <vector>

#include "cli/terminal.h"
#include "common/base/enums.h"
#include "common/base/time.h"
#include "common/domain/value.h"

namespace tunefarm {

// `Cell{}` is a missing value. So is a number that is not finite.
// Named values are an object in JSON, and "A=1 B=2" elsewhere.
using Cell = std::variant<std::monostate, std::string, std::int64_t, double, std::vector<NamedValue>>;

inline Cell cell(const std::optional<std::string>& text) { return text ? Cell{*text} : Cell{}; }
inline Cell cell(const std::optional<std::int64_t>& number) { return number ? Cell{*number} : Cell{}; }
inline Cell cell(const std::optional<double>& number) { return number ? Cell{*number} : Cell{}; }
inline Cell cell(const std::optional<Millis>& time) { return time ? Cell{time->count()} : Cell{}; }

inline Cell flag(bool value) { return std::int64_t{value ? 1 : 0}; }

template <NamedEnum E>
Cell cell(E value) {
  return std::string{name_of(value)};
}

template <NamedEnum E>
Cell cell(const std::optional<E>& value) {
  return value ? cell(*value) : Cell{};
}

// Rows of results, printed for people, spreadsheets or programs. Printing throws std::system_error if a write fails.
class Table {
 public:
  explicit Table(std::vector<std::string> columns);

  // Throws unless the row has one cell for each column.
  void add_row(std::vector<Cell> row);
  [[nodiscard]] bool empty() const { return rows_.empty(); }

  // Aligned, with numbers on the right, fractions to 4 significant digits, "-" for a missing value, and no control
  // characters. Each row is one whole line, however narrow the terminal, on which the headings are bold.
  [[nodiscard]] std::string text(const std::optional<Terminal>& terminal) const;
  void print_text(std::FILE* out = stdout) const;
  // With full precision.
  [[nodiscard]] std::string csv() const;
  // An array of objects, with the keys in column order.
  void print_json(std::FILE* out = stdout) const;

 private:
  std::vector<std::string> columns_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace tunefarm
