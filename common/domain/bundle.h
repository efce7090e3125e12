#pragma once

#include <map>
#include <string>

#include "common/base/bytes.h"

namespace tunefarm {

// A sample holds a captured call's data, which is private. It reaches the store and the workers, and no system DB. Its
// name says what it holds, so no hash needs its content.
inline bool is_sample(std::string_view file) { return file.ends_with(".tunefarm-sample"); }

// A manifest with every file that it needs, by the names it uses for them. This is what is stored and sent.
struct Bundle {
  std::string manifest_name;
  std::map<std::string, Bytes> files;

  [[nodiscard]] Hash hash() const {
    Hasher hasher;
    hasher.add(manifest_name);
    for (const auto& [name, content] : files) {
      if (!is_sample(name)) hasher.add(name).add(content.data);
    }
    return hasher.finish();
  }
};

}  // namespace tunefarm
