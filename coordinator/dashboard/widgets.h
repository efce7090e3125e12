#pragma once

#include <optional>
#include <span>
#include <vector>

#include "common/base/enums.h"
#include "common/base/statistics.h"
#include "coordinator/dashboard/html.h"

// The small parts that pages are made of.
namespace tunefarm::dashboard {

// "12,345".
std::string grouped(std::int64_t number);
// Three digits: "41.5 µs", "2.30 ms", "18.2 s".
std::string kernel_time(Millis time);
// "34%".
std::string percent(double share);

enum class Tone { quiet, busy, good, warn, bad };
constexpr auto enum_names(Tone /*tag*/) { return names("quiet", "busy", "good", "warn", "bad"); }

// Stands for a value that is not known.
Html dash();
Html time_or_dash(std::optional<Millis> time);
// "1.25× ± 0.03".
Html speed_up_or_dash(const std::optional<SpeedUp>& gain);
Html code(std::string_view text);
// With its parameters' names.
Html config_code(std::span<const std::string> params, std::string_view config);
Html problem_key(std::string_view key);
// For the user to copy.
Html command_block(std::string_view command);
// "2025-03-01 14:05 UTC", from ISO 8601.
std::string date_of(std::string_view moment);
// Shows an underscore as a space.
Html badge(std::string_view word, Tone tone);
Html note(const Html& words);
Html warning(const Html& words);
// For a table's cell: a second line, in smaller type.
Html with_detail(const Html& first, const Html& detail);
Html heading(const Html& words);

struct Tile {
  Html label;
  Html value;
  Html detail;
};
Html tiles(const std::vector<Tile>& all);

class HtmlTable {
 public:
  enum class Align { left, right };
  struct Column {
    Html title;
    Align align = Align::left;
  };

  explicit HtmlTable(std::vector<Column> columns) : columns_{std::move(columns)} {}
  // One cell for each column. On a narrow screen a row is a card, and each cell has its column's title.
  void add_row(const std::vector<Html>& cells);
  // Empty if it has no row.
  [[nodiscard]] Html html() const;

 private:
  std::vector<Column> columns_;
  Html rows_;
};
inline HtmlTable::Column numbers(const Html& title) { return {title, HtmlTable::Align::right}; }

}  // namespace tunefarm::dashboard
