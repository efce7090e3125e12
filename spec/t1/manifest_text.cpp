#include <algorithm>

#include "common/base/text.h"
#include "spec/t1/parts.h"

namespace tunefarm::t1 {

void ManifestText::add(const Setting& setting) {
  add_line(fmt::format("{} = {}", setting.key, setting.value), setting.source);
}

void ManifestText::add_line(std::string_view line, const Entry& source) {
  text_.append(line).push_back('\n');
  sources_.push_back(source);
}

void ManifestText::rethrow_at_source(const InputError& error) const {
  std::string_view message = error.what();
  std::size_t line = 1;
  if (const std::string start = fmt::format("{}:", name); message.starts_with(start)) {
    message.remove_prefix(start.size());
    line = parse_number<std::size_t>(message.substr(0, message.find(':'))).value_or(1);
    // The line and the key are single words, and the problem starts with several.
    for (int part = 0; part < 2; ++part) {
      if (const std::size_t end = message.find(": "); end < message.find(' ')) message.remove_prefix(end + 2);
    }
  }
  sources_[std::clamp<std::size_t>(line, 1, sources_.size()) - 1].fail(trim(message));
}

}  // namespace tunefarm::t1
