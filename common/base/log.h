#pragma once

#include <fmt/format.h>

#include <functional>
#include <string>
#include <string_view>
#include <utility>

// Notes and warnings for people. They go to standard error, unless they are redirected. Safe to call from any thread.
namespace tunefarm::log {

enum class Level { info, warning };

// For long-running processes: each line gets the time and the process's role.
void as_service(const std::string& role);
void set_threshold(Level level);
// For a program that shows them in its own way. Null restores standard error. Call it while no other thread logs.
void redirect(std::function<void(Level, std::string_view)> sink);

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
