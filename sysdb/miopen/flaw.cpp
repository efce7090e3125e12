#include "sysdb/miopen/flaw.h"

#include "common/log.h"

namespace tunefarm::miopen {
namespace {

// A damaged file's bytes must not steer the terminal.
std::string printable(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    shown += code < 0x20 || code == 0x7F ? fmt::format("\\x{:02X}", code) : std::string{c};
  }
  return shown;
}

}  // namespace

std::string Flaw::describe() const {
  const std::string text =
      line > 0 ? fmt::format("{}:{}: {}", file.string(), line, message) : fmt::format("{}: {}", file.string(), message);
  return printable(text);
}

void log_flaw(const Flaw& flaw) { log::warn("{}", flaw.describe()); }

}  // namespace tunefarm::miopen
