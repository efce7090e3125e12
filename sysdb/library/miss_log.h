#pragma once

#include <cstdint>
#include <string_view>

#include "common/base/files.h"

namespace tunefarm::library {

// A problem list that threads and processes append to. A problem's weight in a list is its number of lines, so it gets
// one at its first miss and at each doubling of its misses: the order of the weights holds, and the file stays small.
class MissLog {
 public:
  // Throws FileError if it cannot be written.
  MissLog(const fs::path& path, std::uint64_t most_bytes);

  // `misses` counts this one. False if a line was due and not written. Allocates nothing.
  [[nodiscard]] bool note(std::string_view key, std::uint64_t misses) const noexcept;

 private:
  fs::path path_;
  std::uint64_t most_bytes_;
};

}  // namespace tunefarm::library
