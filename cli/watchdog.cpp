#include "cli/watchdog.h"

#include <condition_variable>
#include <mutex>

#include "cli/commands.h"
#include "common/base/log.h"
#include "common/base/process.h"

namespace tunefarm {

Watchdog::Watchdog(Clock::time_point deadline, Glance on_glance)
    : on_glance_{std::move(on_glance)},
      thread_{[this, deadline](const std::stop_token& stop) { watch(stop, deadline); }} {}

void Watchdog::watch(const std::stop_token& stop, Clock::time_point deadline) const {
  using namespace std::chrono_literals;
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock{mutex};
  Clock::time_point heard_at;
  // Glances are counted, not time, which would also pass while this whole process was frozen.
  for (int silent = 0; !stopped.wait_for(lock, stop, 1s, [&] { return stop.stop_requested(); });) {
    const Clock::time_point before = std::exchange(heard_at, heard_at_);
    silent = before == heard_at ? silent + 1 : 0;
    if (on_glance_) on_glance_(silent == 0);
    if (silent == 20) log::warn("the store has not answered for 20 s");
    if (silent < 4 || (!stop_requested() && Clock::now() < deadline)) continue;
    log::warn("giving up on the store, which does not answer");
    std::_Exit(exit_faults);
  }
}

}  // namespace tunefarm
