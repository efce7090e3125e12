#include "client/follow.h"

#include <fcntl.h>
#include <unistd.h>

#include <thread>

#include "common/base/log.h"
#include "coordinator/service/service.h"
#include "coordinator/store/schema.h"

namespace tunefarm::client {
namespace {

// A user is waiting for a local run, and the same command resumes it.
constexpr Millis longest_local_outage = std::chrono::minutes{2};

class Wait {
 public:
  Wait(sql::Connection& connection, CampaignId campaign, Observer& observer)
      : connection_{connection}, campaign_{campaign}, observer_{observer} {
    observer_.wait_begins();
  }
  Wait(const Wait&) = delete;
  Wait& operator=(const Wait&) = delete;
  ~Wait() { observer_.wait_ends(); }

  // Also shows the progress.
  bool has_ended() {
    sql::Transaction tx{connection_};
    const store::Progress progress = store::get_progress(tx, campaign_);
    observer_.show(progress, [&](TrialId after) { return store::latest_best(tx, campaign_, after); });
    return store::has_ended(progress.state);
  }

 private:
  sql::Connection& connection_;
  CampaignId campaign_;
  Observer& observer_;
};

}  // namespace

void take_store_for_local_run(sql::Connection& connection) { take_over_store(connection, /*for_local_run=*/true); }

bool take_store_unless_served(sql::Connection& connection, Observer& observer) {
  store::Holder holder{};
  bool has_told = false;
  const auto is_free = [&] {
    holder = store::try_lock_for_local_run(connection);
    if (holder != store::Holder::local_run) return true;
    if (!std::exchange(has_told, true)) log::warn("waiting for another run in this store to end");
    return false;
  };
  if (!watch_store(connection, Millis{100}, is_free, [&] { return observer.is_cancelled(); })) {
    throw Error{"interrupted before anything was enqueued"};
  }
  return holder == store::Holder::caller;
}

void give_up(sql::Connection& connection, CampaignId campaign) {
  sql::Transaction tx{connection};
  store::give_up_campaign(tx, campaign);
  tx.commit();
}

bool work_until_ended(sql::Connection& connection, CampaignId campaign, const LocalPlan& plan, Observer& observer) {
  Wait wait{connection, campaign, observer};
  if (wait.has_ended()) return true;

  // A socket's path must be short, and the temporary folder's need not be.
  const ScratchFolder folder;
  const Descriptor handle{folder.path(), O_PATH};
  const std::string endpoint = fmt::format("ipc:///proc/{}/fd/{}/coordinator", getpid(), handle.get());
  Service service{connection, {.only = campaign, .verbose = plan.verbose}, {endpoint}};
  service.run_for(Millis{0});
  LocalWorkers workers{plan, endpoint, folder.path()};
  auto served_at = Clock::now();
  bool ended = false;
  while (!ended && !observer.is_cancelled()) {
    if (!workers.any_running()) throw Error{"every worker has ended; `tunefarm doctor` may tell why"};
    // Looking at the progress costs more than serving, so only a campaign's end cuts the interval short.
    const auto has_none_ended = [&] {
      return service.coordinator() == nullptr || !service.coordinator()->has_ended_any();
    };
    for (const auto next = after(Millis{200}); Clock::now() < next && has_none_ended();) service.run_for(Millis{5});
    if (service.coordinator() == nullptr) {
      if (Clock::now() - served_at < longest_local_outage) continue;
      throw Error{"the store has been away for {}; what was measured is stored", format_duration(longest_local_outage)};
    }
    served_at = Clock::now();
    if (service.coordinator()->all_are_quarantined()) {
      throw Error{"every worker is quarantined; `tunefarm quarantine` says why, and lifts it"};
    }
    try {
      ended = wait.has_ended();
    } catch (const sql::Outage&) {
      continue;  // The service says so, and waits for the store.
    }
  }
  workers.ask_to_stop();
  // They still deliver the trials that they have finished.
  for (const auto grace = after(std::chrono::seconds{5}); workers.any_running() && Clock::now() < grace;) {
    std::ignore = observer.is_cancelled();  // It may take silence for a frozen store.
    service.run_for(Millis{2});
  }
  observer.account(workers.time_use());
  return ended;
}

bool watch_store(sql::Connection& connection, Millis interval, const std::function<bool()>& look,
                 const std::function<bool()>& gives_up, store::Listener* listener) {
  constexpr Millis pause{50};
  // A busy campaign makes progress hundreds of times a second.
  constexpr Millis least_interval{200};
  for (bool is_away = false;;) {
    try {
      if (is_away) connection.reopen();
      is_away = false;
      if (look()) return true;
    } catch (const sql::Outage& outage) {
      if (!std::exchange(is_away, true)) log::warn("waiting for the store: {}", outage.what());
    }
    const auto soon = after(std::min(interval, least_interval));
    for (auto next = is_away && listener != nullptr ? soon : after(interval); Clock::now() < next;) {
      if (gives_up()) return false;
      if (listener == nullptr) {
        std::this_thread::sleep_for(pause);
      } else if (const store::News news = listener->take_news(pause); news != store::News::none) {
        next = news == store::News::state ? Clock::now() : soon;
      }
    }
  }
}

bool wait_for_end(sql::Connection& connection, CampaignId campaign, Observer& observer) {
  Wait wait{connection, campaign, observer};
  store::Listener listener{connection, campaign};
  // Only for the display: no notice says that a worker or the coordinator has died.
  constexpr Millis refresh = std::chrono::seconds{5};
  return watch_store(
      connection, refresh, [&] { return wait.has_ended(); }, [&] { return observer.is_cancelled(); }, &listener);
}

}  // namespace tunefarm::client
