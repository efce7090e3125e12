#pragma once

#include <map>
#include <string>

#include "common/base/bytes.h"

namespace tunefarm {

// A manifest with every file that it needs, by the names it uses for them. This is what is stored and sent.
struct Bundle {
  std::string manifest_name;
  std::map<std::string, Bytes> files;

  [[nodiscard]] Hash hash() const {
    Hasher hasher;
    hasher.add(manifest_name);
    for (const auto& [name, content] : files) hasher.add(name).add(content.data);
    return hasher.finish();
  }
};

}  // namespace tunefarm
