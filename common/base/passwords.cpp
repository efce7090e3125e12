#include "common/base/passwords.h"

#include <algorithm>

namespace tunefarm {

std::string hide_passwords(std::string_view message) {
  constexpr std::size_t none = std::string::npos;
  constexpr std::string_view mask = "***";
  constexpr std::string_view keyword = "password=";
  std::string text{message};
  // A bare password may hold anything, so all is hidden from the user's name to the line's last @.
  for (std::size_t at = 0; (at = text.find("://", at)) != none;) {
    at += 3;
    const std::size_t colon = text.find_first_of(":@/ \n", at);
    if (colon == none || text[colon] != ':') continue;
    const std::size_t end = text.rfind('@', text.find('\n', colon));
    const bool is_endpoint = text.substr(0, at).ends_with("tcp://");
    if (!is_endpoint && end != none && end > colon) text.replace(colon + 1, end - colon - 1, mask);
  }
  for (std::size_t at = 0; (at = text.find(keyword, at)) != none;) {
    at += keyword.size();
    const std::size_t end = text[at] == '\'' ? text.find('\n', at) : text.find_first_of(" \n", at);
    text.replace(at, std::min(end, text.size()) - at, mask);
  }
  return text;
}

}  // namespace tunefarm
