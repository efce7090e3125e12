#pragma once

#include <optional>
#include <vector>

#include "common/base/files.h"
#include "common/base/time.h"
#include "common/domain/target.h"
#include "sysdb/native_file.h"

namespace tunefarm::library {

struct Limits {
  std::uint64_t workspace_bytes = UINT64_MAX;
  bool need_code = false;
  auto operator<=>(const Limits&) const = default;

  // Whether these limits allow every answer that `other` allows.
  [[nodiscard]] bool covers(const Limits& other) const {
    return workspace_bytes >= other.workspace_bytes && (!need_code || other.need_code);
  }
};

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
  Millis time{};
  std::string chosen_at;  // ISO 8601.
  Limits limits;  // The widest under which the same candidates would have competed. It says nothing beyond them.
  bool operator==(const SavedChoice&) const = default;
};

// One target's part of a user DB; docs/reference/library.md has the format. Each call is a transaction on a connection
// of its own, so any thread or process may make it, also after a fork. Calls throw FileError.
class UserDb {
 public:
  UserDb(const fs::path& path, const Target& target);

  // Of all problems or of one, the latest first. An absent file has none.
  [[nodiscard]] std::vector<SavedChoice> read(const std::optional<std::string>& problem) const;
  // Durable on return. It replaces the choice for the same problem, callables and limits.
  void save(const SavedChoice& choice) const;
  // Unless another process has replaced it.
  void remove(const SavedChoice& choice) const;

 private:
  void change(std::string_view sql, const SavedChoice& choice) const;

  fs::path path_;
  Target target_;
};

}  // namespace tunefarm::library
