#include "coordinator/dashboard/html.h"

#include "common/base/text.h"

namespace tunefarm::dashboard {

Html::Html(std::string_view text) {
  markup_.reserve(text.size());
  for (const char c : text) {
    switch (c) {
      case '&': markup_ += "&amp;"; break;
      case '<': markup_ += "&lt;"; break;
      case '>': markup_ += "&gt;"; break;
      case '"': markup_ += "&quot;"; break;
      case '\'': markup_ += "&#39;"; break;
      case '\t':
      case '\n':
      case '\r': markup_ += c; break;
      default:
        // Unicode has a picture for each control character, which HTML may not hold.
        if (static_cast<unsigned char>(c) < 0x20) {
          markup_ += fmt::format("&#{};", 0x2400 + c);
        } else {
          markup_ += c;
        }
    }
  }
}

Html Html::words() const {
  Html text;
  for (bool in_tag = false; const char c : markup_) {
    in_tag = c == '<' || (in_tag && c != '>');
    if (!in_tag) text.markup_ += c == '>' ? ' ' : c;
  }
  return text;
}

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    encoded += is_identifier_char(c) ? std::string{c} : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return encoded;
}

}  // namespace tunefarm::dashboard
