#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "common/base/enums.h"
#include "common/base/files.h"
#include "miopen/files/tables.h"

namespace tunefarm::miopen {

// Something wrong with one record of a database file.
struct Flaw {
  enum class Kind {
    malformed,
    unknown_key,
    duplicate,
    impossible_time,
    bad_algorithm,
    shared_perf_key,
    disagreement,
    invalid_config,
    passed_over
  };

  Kind kind = Kind::malformed;
  fs::path file;
  std::int64_t line = 0;  // From 1; a row's id in SQLite. 0 where it is not known.
  std::string key;
  std::string message;
  std::optional<Unread> unread;  // What the reader has left out of its result.

  // "FILE:LINE: MESSAGE".
  [[nodiscard]] std::string describe() const;
};

constexpr auto enum_names(Flaw::Kind /*tag*/) {
  return names("malformed", "unknown_key", "duplicate", "impossible_time", "bad_algorithm", "shared_perf_key",
               "disagreement", "invalid_config", "passed_over");
}

using ReportFlaw = std::function<void(const Flaw&)>;

inline void ignore_flaw(const Flaw& /*flaw*/) {}

// Throws InputError: a file of this format cannot hold it.
[[noreturn]] void refuse_unread(std::string_view format, const Unread& unread, std::string_view cause);

// Gathers flaws, and at its end logs one warning for each kind, with their number and the first as an example.
class FlawLog {
 public:
  // What the command does with a line, item or row that it cannot read.
  enum class Fate { skipped, kept };

  explicit FlawLog(Fate fate = Fate::skipped) : fate_{fate} {}
  FlawLog(const FlawLog&) = delete;
  FlawLog& operator=(const FlawLog&) = delete;
  ~FlawLog();

  // The result must not outlive this.
  [[nodiscard]] ReportFlaw reporter();

 private:
  struct Group {
    Flaw first;
    std::int64_t count = 0;
  };

  Fate fate_;
  std::map<Flaw::Kind, Group> groups_;
};

}  // namespace tunefarm::miopen
