#include "common/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace tunefarm::log {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made{"tunefarm", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
    made.set_pattern("%v");
    return made;
  }();
  return instance;
}

std::function<void(Level, std::string_view)> other_sink;

spdlog::level::level_enum convert(Level level) {
  return level == Level::info ? spdlog::level::info : spdlog::level::warn;
}

}  // namespace

void as_service(const std::string& role) {
  std::string pattern = "%Y-%m-%d %T ";
  for (const char c : role) pattern.append(c == '%' ? 2 : 1, c);
  logger().set_pattern(pattern + ": %v");
}

void set_threshold(Level level) { logger().set_level(convert(level)); }

void redirect(std::function<void(Level, std::string_view)> sink) { other_sink = std::move(sink); }

void write(Level level, std::string_view message) {
  if (other_sink) return other_sink(level, message);
  const std::string line = fmt::format("{}{}", level == Level::warning ? "warning: " : "", message);
  logger().log(convert(level), spdlog::string_view_t{line});
}

}  // namespace tunefarm::log
