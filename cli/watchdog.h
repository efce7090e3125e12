#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "common/base/time.h"

namespace tunefarm {

// A statement to a frozen store blocks for ever. This says so, and ends the process if it is then asked to stop or
// passes the deadline. That loses nothing, as any of our commands may be killed at any instant.
class Watchdog {
 public:
  // Called each second on the watchdog's thread, with whether it was reassured meanwhile.
  using Glance = std::function<void(bool was_reassured)>;

  explicit Watchdog(Clock::time_point deadline = Clock::time_point::max(), Glance on_glance = {});

  // Call it at least every few seconds.
  void reassure() { heard_at_ = Clock::now(); }

 private:
  void watch(const std::stop_token& stop, Clock::time_point deadline) const;

  Glance on_glance_;
  std::atomic<Clock::time_point> heard_at_{Clock::now()};
  std::jthread thread_;
};

}  // namespace tunefarm
