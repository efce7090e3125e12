#pragma once

#include <optional>
#include <vector>

#include "common/files.h"
#include "common/target.h"
#include "common/time.h"
#include "sysdb/native_file.h"

namespace tunefarm::library {

// What online tuning settled on.
struct SavedChoice {
  struct OfSolver {
    Hash content;
    std::string config;
    bool operator==(const OfSolver&) const = default;
  };

  std::string problem;
  std::string callables;  // The names of those that took part, sorted, one a line.
  std::string winner;     // A solver's id or a callable's name.
  std::optional<OfSolver> solver;
  Millis time{};          // 0 if it won without being timed.
  std::string chosen_at;  // ISO 8601.
  bool operator==(const SavedChoice&) const = default;
};

// One target's part of a user DB; docs/library.md has the format. Each call is a transaction on a connection of its
// own, so any thread or process may make it, also after a fork. Calls throw FileError.
class UserDb {
 public:
  UserDb(const fs::path& path, const Target& target);

  // Of all problems or of one, the latest first. An absent file has none.
  [[nodiscard]] std::vector<SavedChoice> read(const std::optional<std::string>& problem) const;
  // Durable on return. It replaces the choice for the same problem and callables.
  void save(const SavedChoice& choice) const;

 private:
  fs::path path_;
  Target target_;
};

}  // namespace tunefarm::library
