#pragma once

#include "client/local_workers.h"
#include "coordinator/store/listener.h"
#include "coordinator/store/progress.h"

// Seeing a campaign to its end, also across a restart of PostgreSQL.
namespace tunefarm::client {

// Watches a campaign that a call waits for, and may cancel the wait. All is called on the caller's thread. Notes and
// warnings go to the log, which `log::redirect` can take over.
class Observer {
 public:
  // Looks up the best config of the search that last had a good trial. `after` is as for store::latest_best.
  using FindLead = std::function<std::optional<store::LatestBest>(TrialId after)>;

  virtual ~Observer() = default;
  // The two come in pairs, around each wait. `wait_ends` also comes when the wait throws, and must not throw itself.
  virtual void wait_begins() {}
  virtual void wait_ends() {}
  // Up to a few times a second, while the store answers.
  virtual void show(const store::Progress& /*progress*/, const FindLead& /*find_lead*/) {}
  // After this machine's workers have ended.
  virtual void account(const worker::TimeUse& /*use*/) {}
  // Asked a few times a second. Cancelling loses nothing that was measured.
  virtual bool is_cancelled() { return false; }
};

// Throws InputError if the store has a coordinator, or another local run.
void take_store_for_local_run(sql::Connection& connection);

// Waits for any other local run to end. False if the store has a coordinator, whose workers can then do the work.
// Throws Error if the wait is cancelled.
bool take_store_unless_served(sql::Connection& connection, Observer& observer);

// Ends a campaign that nobody will come back for.
void give_up(sql::Connection& connection, CampaignId campaign);

// Serves the campaign with workers on this machine. False if it was cancelled.
bool work_until_ended(sql::Connection& connection, CampaignId campaign, const LocalPlan& plan, Observer& observer);

// Calls `look` until it returns true: at each interval, and whenever the listener, if any, has news. It waits out a
// restart of the store. False if `gives_up` says so first.
bool watch_store(sql::Connection& connection, Millis interval, const std::function<bool()>& look,
                 const std::function<bool()>& gives_up, store::Listener* listener = nullptr);

// While a coordinator serves it. False if the wait was cancelled, which leaves the campaign running.
bool wait_for_end(sql::Connection& connection, CampaignId campaign, Observer& observer);

}  // namespace tunefarm::client
