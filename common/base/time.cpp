#include "common/base/time.h"

#include <map>

#include "common/base/error.h"
#include "common/base/text.h"

namespace tunefarm {

Millis parse_duration(std::string_view text) {
  static const std::map<std::string_view, double> units{{"ms", 1},     {"s", 1e3},    {"m", 60e3},
                                                        {"min", 60e3}, {"h", 3600e3}, {"d", 86400e3}};
  constexpr double longest_ms = 365 * 86400e3;
  constexpr std::string_view digits = "0123456789.";
  double total = 0;
  for (std::string_view rest = trim(text); !rest.empty();) {
    const std::size_t number_end = std::min(rest.find_first_not_of(digits), rest.size());
    const std::size_t unit_end = std::min(rest.find_first_of(digits, number_end), rest.size());
    const auto number = parse_number<double>(rest.substr(0, number_end));
    const auto unit = units.find(trim(rest.substr(number_end, unit_end - number_end)));
    if (!number || unit == units.end()) {
      throw InputError{"'{}' is not a duration; write a number and a unit, such as 500ms, 30s, 10m or 2h", text};
    }
    total += *number * unit->second;
    rest.remove_prefix(unit_end);
  }
  if (total <= 0 || total > longest_ms) throw InputError{"the duration '{}' must be above 0 and at most 365d", text};
  return Millis{total};
}

std::string format_duration(Millis duration) {
  const double seconds = duration.count() / 1e3;
  const auto whole = static_cast<long long>(seconds);
  if (seconds < 10) return fmt::format("{:.2g} s", seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

}  // namespace tunefarm
