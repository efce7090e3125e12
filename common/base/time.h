#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace tunefarm {

using Clock = std::chrono::steady_clock;
using Millis = std::chrono::duration<double, std::milli>;

// Reads "250ms", "5s", "1.5m", "2h", "1d" or a sum such as "1h30m". Throws InputError, also when the unit is missing.
Millis parse_duration(std::string_view text);

// For people: "0.4 s", "12 s", "3 min 05 s", "2 h 10 min".
std::string format_duration(Millis duration);

inline Clock::time_point after(Millis delay) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(delay);
}

}  // namespace tunefarm
