#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "miopen/logs/line.h"

namespace tunefarm {

// What a library logged in one line.
struct LoggedCalls {
  std::vector<std::string_view> whole;  // MIOpenDriver commands, each from its operation on.
  bool is_damaged = false;              // The line also holds a part of a call.
};

// Tells whole calls from damaged ones in the lines of one file. Processes are killed in mid-line, and those that share
// a file write into each other's lines. A person may leave flags to their defaults, but a library writes each one once.
class LogScreen {
 public:
  // Nothing for a line that is to be read as it stands. `line` is `text` classified, and `number` must grow.
  std::optional<LoggedCalls> screen(std::string_view text, const Line& line, std::int64_t number);

  // For a call that looked whole, and had a faulty value.
  void note_damage() { has_fragments_ = true; }

  // Whether a library wrote the file, so far as it has been screened. Nobody can be asked to mend such a file.
  [[nodiscard]] bool is_log() const { return is_log_ || has_fragments_; }

  // Once the file has ended: whether a call that looked whole may not have been. While one process is in mid-line,
  // any line may be the start of another's call with the end of its own.
  [[nodiscard]] bool doubts(std::int64_t number) const;

 private:
  // Only some releases end a kind of line in a way that shows it whole.
  struct Habit {
    bool has_ending = false;
    std::vector<std::int64_t> lines_without;  // The first few before that was seen.
  };

  [[nodiscard]] bool was_logged(std::string_view text, const Line& line) const;
  LoggedCalls screen_commands(std::string_view text, std::int64_t number);
  [[nodiscard]] bool is_cut_blas_call(std::string_view text, const Line& line, std::int64_t number);
  [[nodiscard]] bool breaks_habit(std::string_view kind, bool has_ending, std::int64_t number);
  void count_open_calls(std::int64_t begun, std::int64_t ended, std::int64_t number);
  void doubt(std::int64_t first, std::int64_t last);

  bool is_log_ = false;
  bool has_whole_conv_ = false;
  bool has_fragments_ = false;                      // From then on, what looks typed may be the end of a logged line.
  std::set<std::string, std::less<>> whole_convs_;  // The first few, since a log repeats them.
  std::map<std::string_view, Habit> habits_;
  std::vector<std::int64_t> open_calls_;          // The lines in which calls began that have not ended.
  std::int64_t oldest_open_ = 0;                  // The first of those, when a call last ended.
  std::map<std::int64_t, std::int64_t> doubted_;  // First and last lines. No range ends before an earlier one.
};

}  // namespace tunefarm
