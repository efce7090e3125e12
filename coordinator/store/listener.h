#pragma once

#include "coordinator/store/campaigns.h"

struct pg_conn;

namespace tunefarm::store {

// In rising order of urgency.
enum class News { none, progress, state };

// Hears of committed changes to campaigns, through LISTEN on a session of its own. It never throws, and misses nothing:
// while it has no session it keeps trying for one, and each try counts as a change of state.
class Listener {
 public:
  // To one campaign, or else to the states of all. Read the store after this, not before.
  Listener(const sql::Connection& to_store, std::optional<CampaignId> campaign);

  // Since the last call. It waits this long for any, though a signal may end the wait.
  News take_news(Millis patience = {});

  // Readable when there may be news. -1 while it has no session.
  [[nodiscard]] int descriptor() const;

 private:
  void connect();

  std::string settings_;
  std::string statement_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> session_;
  Clock::time_point next_try_;
};

}  // namespace tunefarm::store
