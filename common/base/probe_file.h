#pragma once

#include <optional>

#include "common/base/files.h"
#include "common/base/time.h"

namespace tunefarm {

// A file whose age tells a supervisor that the process is not stuck. For one thread at a time.
class ProbeFile {
 public:
  // Does nothing without a path. Throws InputError if the file cannot be made.
  explicit ProbeFile(std::optional<fs::path> path);

  // Cheap: it acts at most twice a second. A failure only lets the file grow old.
  void touch();

 private:
  std::optional<fs::path> path_;
  Clock::time_point next_;
};

}  // namespace tunefarm
