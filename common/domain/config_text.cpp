#include "common/domain/config_text.h"

#include "common/base/text.h"
#include "common/domain/trial.h"

namespace tunefarm {

std::string with_names(std::span<const std::string> names, std::string_view config) {
  if (config == library_search) return "MIOpen's own search";
  const std::vector<std::string_view> values = split(config, ',');
  if (values.size() != names.size()) return std::string{config};
  std::vector<std::string> pairs;
  for (const std::string& name : names) pairs.push_back(fmt::format("{}={}", name, values[pairs.size()]));
  return join(pairs, " ");
}

}  // namespace tunefarm
