#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "common/enums.h"
#include "common/files.h"

namespace tunefarm::miopen {

// Something wrong with one record of a database file.
struct Flaw {
  enum class Kind {
    malformed,
    duplicate,
    impossible_time,
    bad_algorithm,
    shared_perf_key,
    disagreement,
    invalid_config
  };

  Kind kind = Kind::malformed;
  fs::path file;
  std::int64_t line = 0;  // From 1; a row's id in SQLite. 0 where it is not known.
  std::string key;
  std::string message;  // The cause, and what became of the record.

  // "FILE:LINE: MESSAGE".
  [[nodiscard]] std::string describe() const;
};

constexpr auto enum_names(Flaw::Kind /*tag*/) {
  return names("malformed", "duplicate", "impossible_time", "bad_algorithm", "shared_perf_key", "disagreement",
               "invalid_config");
}

using ReportFlaw = std::function<void(const Flaw&)>;

// Logs each as a warning.
void log_flaw(const Flaw& flaw);

}  // namespace tunefarm::miopen
