#pragma once

#include <string_view>

namespace tunefarm {

// The Unix time of a date in UTC, such as "2025-03-01" or "2025-03-01 14:00", or of a duration ago, such as "2d".
// Throws InputError.
double parse_moment(std::string_view text);

}  // namespace tunefarm
