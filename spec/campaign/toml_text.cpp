#include "spec/campaign/toml_text.h"

#include "common/base/text.h"

namespace tunefarm {

std::string toml_string(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    result += c == '"' || c == '\\' || code < ' ' || code == 0x7F ? fmt::format("\\u{:04X}", code) : std::string{c};
  }
  return result + '"';
}

std::string toml_list(const std::vector<std::string>& values) { return fmt::format("[{}]", join(values, ", ")); }

std::string toml_value(const Value& value) { return value.is_string() ? toml_string(value.string()) : value.text(); }

}  // namespace tunefarm
