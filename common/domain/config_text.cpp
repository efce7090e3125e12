#include "common/domain/config_text.h"

#include "common/base/text.h"
#include "common/domain/trial.h"

namespace tunefarm {

std::string with_plain_values(std::string_view text) {
  std::string plain;
  bool is_escaped = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    unsigned char byte = 0;
    if (rest.starts_with("_.") && (at == 0 || text[at - 1] == '=' || text[at - 1] == ',')) {
      is_escaped = true;
      ++at;
    } else if (is_escaped && rest[0] == '+' && rest.size() > 2 &&
               std::from_chars(&rest[1], rest.data() + 3, byte, 16).ptr == rest.data() + 3 && std::iscntrl(byte) == 0) {
      plain += static_cast<char>(byte);
      at += 2;
    } else {
      is_escaped = is_escaped && rest[0] != ' ' && rest[0] != ',';
      plain += rest[0];
    }
  }
  return plain;
}

std::string with_names(std::span<const std::string> names, std::string_view config) {
  if (config == library_search) return "MIOpen's own search";
  if (config.empty() && !names.empty()) return "MIOpen's own choice";
  const std::vector<std::string_view> values = split(config, ',');
  if (values.size() != names.size()) return with_plain_values(config);
  std::vector<std::string> pairs;
  for (const std::string& name : names) pairs.push_back(fmt::format("{}={}", name, values[pairs.size()]));
  return with_plain_values(join(pairs, " "));
}

}  // namespace tunefarm
