#include "miopen/files/flaw.h"

#include "common/base/log.h"
#include "common/base/text.h"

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

void refuse_unread(std::string_view format, const Unread& unread, std::string_view cause) {
  throw InputError{"{} cannot hold the {} '{}'{}: {}; `tunefarm db check --fix` writes a copy without it",
                   format,
                   unread.form == Unread::Form::line ? "line" : "item",
                   printable(shorten(unread.text, 160)),
                   unread.key.empty() ? "" : " of " + printable(shorten(unread.key, 160)),
                   cause};
}

FlawLog::~FlawLog() {
  for (const auto& [kind, group] : groups_) {
    const char* const fate = !group.first.unread   ? ""
                             : fate_ == Fate::kept ? "; it is kept as it is"
                                                   : "; it is skipped";
    log::warn("{} of the kind {}{} {}{}", counted(group.count, "fault"), name_of(kind),
              group.count == 1 ? ":" : ", which `tunefarm db check` lists. The first is", group.first.describe(), fate);
  }
}

ReportFlaw FlawLog::reporter() {
  return [this](const Flaw& flaw) {
    Group& group = groups_[flaw.kind];
    if (group.count++ == 0) group.first = flaw;
  };
}

}  // namespace tunefarm::miopen
