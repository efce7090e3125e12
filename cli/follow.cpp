#include "cli/follow.h"

#include <fcntl.h>
#include <unistd.h>

#include <thread>

#include "cli/progress_display.h"
#include "cli/watchdog.h"
#include "common/base/log.h"
#include "coordinator/service/service.h"
#include "coordinator/store/schema.h"

namespace tunefarm {
namespace {

// A user is waiting for a local run, and the same command resumes it.
constexpr Millis longest_local_outage = std::chrono::minutes{2};

// False also while the store is away.
bool has_ended(ProgressDisplay& display) {
  try {
    return store::has_ended(display.update());
  } catch (const sql::Outage&) {
    return false;
  }
}

}  // namespace

void take_store_for_local_run(sql::Connection& connection) {
  take_over_store(connection);
  store::mark_local_run(connection);
}

bool take_store_unless_served(sql::Connection& connection) {
  if (!store::try_lock_coordinator(connection) && !store::has_local_run(connection)) return false;
  take_store_for_local_run(connection);
  return true;
}

void give_up(sql::Connection& connection, CampaignId campaign) {
  sql::Transaction tx{connection};
  store::give_up_campaign(tx, campaign);
  tx.commit();
}

bool work_until_ended(sql::Connection& connection, CampaignId campaign, const LocalPlan& plan, bool verbose,
                      Clock::time_point deadline) {
  ProgressDisplay display{connection, campaign};
  if (store::has_ended(display.update())) return true;
  // A socket's path must be short, and the temporary folder's need not be.
  const ScratchFolder folder;
  const Descriptor handle{folder.path(), O_PATH};
  const std::string endpoint = fmt::format("ipc:///proc/{}/fd/{}/coordinator", getpid(), handle.get());
  Service service{connection, {.only = campaign, .verbose = verbose}, {endpoint}};
  service.run_for(Millis{0});
  LocalWorkers workers{plan, endpoint, folder.path() / "spool", verbose};
  auto served_at = Clock::now();
  bool ended = false;
  Watchdog watchdog{deadline};
  for (; !ended && !stop_requested() && Clock::now() < deadline; watchdog.reassure()) {
    if (!workers.any_running()) throw Error{"every worker has ended; `tunefarm doctor` may tell why"};
    service.run_for(Millis{200});
    if (service.coordinator() == nullptr) {
      if (Clock::now() - served_at < longest_local_outage) continue;
      throw Error{"the store has been away for {}; what was measured is stored", format_duration(longest_local_outage)};
    }
    served_at = Clock::now();
    if (service.coordinator()->all_are_quarantined()) {
      throw Error{"every worker is quarantined; `tunefarm quarantine` says why, and lifts it"};
    }
    ended = has_ended(display);
  }
  workers.ask_to_stop();
  // They still deliver the trials that they have finished.
  for (const auto grace = after(std::chrono::seconds{5}); workers.any_running() && Clock::now() < grace;
       watchdog.reassure()) {
    service.run_for(Millis{10});
  }
  return ended;
}

bool poll_store(sql::Connection& connection, Millis interval, const std::function<bool()>& look,
                const std::function<bool()>& gives_up) {
  for (bool is_away = false;;) {
    try {
      if (is_away) connection.reopen();
      is_away = false;
      if (look()) return true;
    } catch (const sql::Outage& outage) {
      if (!std::exchange(is_away, true)) log::warn("waiting for the store: {}", outage.what());
    }
    for (const auto next = after(interval); Clock::now() < next; std::this_thread::sleep_for(Millis{50})) {
      if (gives_up()) return false;
    }
  }
}

bool wait_for_end(sql::Connection& connection, CampaignId campaign, Clock::time_point deadline) {
  ProgressDisplay display{connection, campaign};
  Watchdog watchdog{deadline};
  const auto is_late = [&] {
    watchdog.reassure();
    return Clock::now() >= deadline;
  };
  return poll_store(connection, Millis{200}, [&] { return store::has_ended(display.update()); }, is_late);
}

}  // namespace tunefarm
