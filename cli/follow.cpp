#include "cli/follow.h"

#include <fcntl.h>
#include <unistd.h>

#include <thread>

#include "cli/progress_display.h"
#include "coordinator/server.h"
#include "coordinator/store/schema.h"

namespace tunefarm {

void take_store_for_local_run(sql::Connection& connection) {
  take_over_store(connection);
  store::mark_local_run(connection);
}

bool work_until_ended(sql::Connection& connection, CampaignId campaign, const LocalPlan& plan, bool verbose,
                      Clock::time_point deadline) {
  ProgressDisplay display{connection, campaign};
  if (display.update() != store::CampaignState::running) return true;
  Coordinator coordinator{connection, {.only = campaign, .verbose = verbose}};
  // A socket's path must be short, and the temporary folder's need not be.
  const ScratchFolder folder;
  const Descriptor handle{folder.path(), O_PATH};
  const std::string endpoint = fmt::format("ipc:///proc/{}/fd/{}/coordinator", getpid(), handle.get());
  Server server{coordinator, endpoint};
  LocalWorkers workers{plan, endpoint, verbose};
  bool ended = false;
  while (!ended && !stop_requested() && Clock::now() < deadline) {
    if (!workers.any_running()) throw Error{"every worker has ended; `tunefarm doctor` may tell why"};
    server.serve_for(Millis{200});
    if (coordinator.all_are_quarantined()) {
      throw Error{"every worker is quarantined; `tunefarm quarantine` says why, and lifts it"};
    }
    ended = display.update() != store::CampaignState::running;
  }
  workers.ask_to_stop();
  // They still deliver the trials that they have finished.
  for (const auto grace = after(std::chrono::seconds{5}); workers.any_running() && Clock::now() < grace;) {
    server.serve_for(Millis{10});
  }
  return ended;
}

bool wait_for_end(sql::Connection& connection, CampaignId campaign, Clock::time_point deadline) {
  ProgressDisplay display{connection, campaign};
  while (display.update() == store::CampaignState::running) {
    if (Clock::now() >= deadline) return false;
    std::this_thread::sleep_for(Millis{200});
  }
  return true;
}

}  // namespace tunefarm
