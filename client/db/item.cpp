#include "client/db/item.h"

#include "common/base/text.h"

namespace tunefarm::client {

std::string ItemValue::describe() const {
  std::vector<std::string> parts;
  if (time) parts.push_back(fmt::format("{} ms", time->count()));
  if (workspace_bytes > 0) parts.push_back(fmt::format("{} bytes", *workspace_bytes));
  if (algorithm) parts.emplace_back(name_of(*algorithm));
  if (config && !config->empty()) parts.push_back(*config);
  if (hash) parts.push_back("#" + hash->substr(0, 8));
  return join(parts, " ");
}

ItemValue value_of(const miopen::FindItem& item) { return {item.time, item.workspace_bytes, item.algorithm}; }

ItemValue value_of(const miopen::PerfItem& item) { return {.config = item.config}; }

ItemValue value_of(const miopen::Kernel& kernel) { return {.hash = kernel.md5}; }

ItemValue value_of(const Record& record) {
  return {record.time, record.workspace_bytes, std::nullopt, record.config, record.solver_bundle.hex};
}

}  // namespace tunefarm::client
