#pragma once

#include <condition_variable>
#include <mutex>

#include "common/base/enums.h"
#include "common/base/time.h"

namespace tunefarm::dashboard {

// The open pages that refresh themselves. They pause here and not on a timer, which a browser would slow in a hidden
// tab, so that they can be woken for a last look. Any thread may call.
class Watchers {
 public:
  enum class Cue { go_on, crowded, last_look, gone };

  // Returns after two seconds, or at once with another cue than `go_on`.
  Cue pause();
  // Call when a page has been made.
  void note_look();

  [[nodiscard]] bool is_closing();
  // Waits a few seconds at most, and not at all if no page is open.
  void give_last_look();
  void send_away();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  Cue cue_ = Cue::go_on;
  int pausing_ = 0;
  int looks_owed_ = 0;
  Clock::time_point remembered_until_;
};
constexpr auto enum_names(Watchers::Cue /*tag*/) { return names("go_on", "crowded", "last_look", "gone"); }

}  // namespace tunefarm::dashboard
