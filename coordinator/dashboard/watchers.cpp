#include "coordinator/dashboard/watchers.h"

namespace tunefarm::dashboard {
namespace {

constexpr std::chrono::seconds pause_length{2};
constexpr std::chrono::seconds longest_farewell{5};
// Half of the listener's connections.
constexpr int most_pausing = 32;

}  // namespace

Watchers::Cue Watchers::pause() {
  std::unique_lock lock{mutex_};
  if (pausing_ == most_pausing) return Cue::crowded;
  ++pausing_;
  changed_.wait_for(lock, pause_length, [&] { return cue_ != Cue::go_on; });
  --pausing_;
  remembered_until_ = after(pause_length);
  if (cue_ == Cue::last_look) ++looks_owed_;
  changed_.notify_all();
  return cue_;
}

void Watchers::note_look() {
  const std::lock_guard lock{mutex_};
  looks_owed_ = std::max(0, looks_owed_ - 1);
  changed_.notify_all();
}

bool Watchers::is_closing() {
  const std::lock_guard lock{mutex_};
  return cue_ != Cue::go_on;
}

void Watchers::give_last_look() {
  std::unique_lock lock{mutex_};
  cue_ = Cue::last_look;
  changed_.notify_all();
  if (pausing_ == 0 && Clock::now() > remembered_until_) return;
  // A page that is between two pauses comes back soon.
  if (pausing_ == 0) changed_.wait_for(lock, pause_length, [&] { return looks_owed_ > 0; });
  changed_.wait_for(lock, longest_farewell, [&] { return pausing_ == 0 && looks_owed_ == 0; });
}

void Watchers::send_away() {
  const std::lock_guard lock{mutex_};
  cue_ = Cue::gone;
  changed_.notify_all();
}

}  // namespace tunefarm::dashboard
