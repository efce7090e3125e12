#pragma once

#include "common/protocol/keys.h"
#include "coordinator/service/requests.h"

namespace tunefarm {

struct CoordinatorOptions {
  store::Only only;  // Serve this campaign alone.
  // With `only`, take back the campaign's leases at once, since their workers ended with the previous `run`.
  bool has_new_workers = true;
  Millis lease_term = std::chrono::seconds{30};
  bool verbose = true;  // Log workers that come and go, and campaigns that end.
  // At least four, so that one slow model holds up no other. With 0, models run in the caller.
  unsigned model_threads = std::clamp(std::thread::hardware_concurrency() / 2, 4U, 16U);
};

// Makes this connection the store's one coordinator until it closes. Throws InputError if another is.
void take_over_store(sql::Connection& connection, bool for_local_run = false);

// Answers workers' requests from the store, with no network of its own. It may be killed at any instant: a reply is
// returned only after the commit. For one thread at a time.
class Coordinator {
 public:
  // Calls take_over_store.
  Coordinator(sql::Connection& connection, const CoordinatorOptions& options);

  // One reply for each call, from one transaction. Pass one call, or several batchable ones. A bad request is refused.
  // This, `tick` and `read_keys` survive every sql::Outage except sql::Disconnected, after which the coordinator must
  // be destroyed.
  std::vector<message::Reply> answer(std::span<const Call> calls, Clock::time_point now);

  // Takes back lapsed leases and ends campaigns. Call it a few times a second, and again at once if it returns true.
  // It looks for searches to plan or to retry only at first, when a worker offers something, and after `wake`.
  bool tick(Clock::time_point now);
  // Call when a campaign was submitted or steered.
  void wake() { may_have_plans_ = true; }

  KeyPair own_key();
  // Reads the allow-list again, and takes back the jobs of workers whose key has left it. False in an outage.
  bool read_keys();
  // These go by the last `read_keys`, and may be called while another thread is in `answer`.
  [[nodiscard]] std::optional<KeyId> find_key(const Bytes& public_key) const;
  [[nodiscard]] bool allows(KeyId key) const { return keys_.contains(key); }

  // Whether a tick has ended a campaign since the last call.
  [[nodiscard]] bool has_ended_any() const { return std::exchange(has_ended_any_, false); }
  // Whether a local run has just run out of jobs. A tick may plan more or end it, and its user is waiting.
  [[nodiscard]] bool wants_tick() const { return wants_tick_; }

  // False if no worker is connected.
  [[nodiscard]] bool all_are_quarantined() const { return roster_.all_are_barred(); }

 private:
  Context context_for(sql::Transaction& tx, ReadCache& reads);
  message::Reply refuse(const Call& call, const std::exception& error);
  bool run_periodic_tasks(Clock::time_point now);
  void note_outage(const sql::Outage& outage);

  sql::Connection& connection_;
  CoordinatorOptions options_;
  Cache cache_;
  Roster roster_;
  std::map<KeyId, Bytes> keys_;
  mutable bool has_ended_any_ = false;
  bool has_said_idle_ = false;
  bool wants_tick_ = false;
  bool may_have_plans_ = true;
  bool needs_dismissal_ = true;  // Workers with a revoked key may hold jobs.
  bool needs_renewal_ = false;   // Workers could not renew their leases, through no fault of theirs.
  Clock::time_point last_tick_ = Clock::now();
  Clock::time_point next_outage_warning_;
  Clock::time_point next_replanning_;
  // A cluster's models must not slow its replies. A local run's would starve behind its own compilers.
  ModelThreads model_threads_{options_.model_threads, /*yields=*/!options_.only};
};

}  // namespace tunefarm
