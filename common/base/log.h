#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>

// Logs go to standard error. Safe to call from any thread.
namespace tunefarm::log {

enum class Level { info, warning };

// For long-running processes: each line gets the time and the process's role.
void as_service(const std::string& role);
void set_threshold(Level level);
void write(Level level, std::string_view message);

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace tunefarm::log
