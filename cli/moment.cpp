#include "cli/moment.h"

#include <ctime>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/time.h"

namespace tunefarm {

double parse_moment(std::string_view text) {
  const std::string whole{trim(text)};
  if (whole.find_first_of("-/:") == std::string::npos)
    return static_cast<double>(std::time(nullptr)) - parse_duration(whole) / std::chrono::seconds{1};
  for (const char* format :
       {"%Y-%m-%dT%T%z", "%Y-%m-%d %T%z", "%Y-%m-%dT%T", "%Y-%m-%d %T", "%Y-%m-%dT%R", "%Y-%m-%d %R", "%Y-%m-%d"}) {
    std::tm parts{};
    const char* rest = strptime(whole.c_str(), format, &parts);
    if (rest == nullptr || std::ranges::count(names("", "Z", " UTC"), rest) == 0) continue;
    const int day = parts.tm_mday;
    const long offset = parts.tm_gmtoff;
    const std::time_t moment = timegm(&parts) - offset;
    // It takes the 30th of February for a day of March, and 25-03-01 for the year 25.
    if (parts.tm_mday == day && moment >= 0) return static_cast<double>(moment);
  }
  throw InputError{
      "'{}' is neither a duration, such as 2d, nor a date in UTC, such as 2025-03-01 or '2025-03-01 14:00'", text};
}

}  // namespace tunefarm
