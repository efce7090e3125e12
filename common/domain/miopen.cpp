#include "common/domain/miopen.h"

#include "common/base/text.h"

namespace tunefarm {

std::optional<std::string> miopen_algorithm(std::string_view name) {
  std::string plain = to_lower(name);
  std::erase(plain, '_');
  for (const std::string_view algorithm : miopen_algorithms) {
    if (to_lower(algorithm) == plain) return std::string{algorithm};
  }
  return std::nullopt;
}

bool is_miopen_config(std::string_view config) {
  constexpr std::size_t longest = 2000;  // Configs are indexed, and PostgreSQL's index rows are not much longer.
  const auto fits = [](char c) { return c >= ' ' && c <= '~' && c != '=' && c != ':' && c != ';'; };
  return config.size() <= longest && std::ranges::all_of(config, fits);
}

}  // namespace tunefarm
