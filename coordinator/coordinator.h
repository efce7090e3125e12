#pragma once

#include "coordinator/context.h"

namespace tunefarm {

struct CoordinatorOptions {
  // Serve this campaign alone, and take back its leases at once: whoever held them ended with the last `run`.
  store::Only only;
  Millis lease_term = std::chrono::seconds{30};
  bool verbose = true;  // Log workers that come and go, and campaigns that end.
  // For models: a few even on a small machine, so that a slow one holds up no other. With none, they think in the
  // caller.
  unsigned thinkers = std::clamp(std::thread::hardware_concurrency() / 2, 4U, 16U);
};

// Makes this connection the store's one coordinator until it closes. Throws InputError if another is.
void take_over_store(sql::Connection& connection);

// Answers workers' requests from the store, with no network of its own. It may be killed at any instant: each
// request is one transaction, and the reply is returned only after the commit. For one thread.
class Coordinator {
 public:
  // Calls take_over_store.
  Coordinator(sql::Connection& connection, const CoordinatorOptions& options);

  // A bad request is refused. Only a failure of the store is thrown.
  message::Reply answer(const message::Request& request, Clock::time_point now);

  // Takes back lapsed leases, plans searches and ends campaigns. Call it a few times a second, and again at once if
  // it returns true.
  bool tick(Clock::time_point now);

  // Of the workers that are connected, if any is.
  [[nodiscard]] bool all_are_quarantined() const { return roster_.all_are_barred(); }

 private:
  message::Reply::Body serve(const Context& context, const message::Request& request, Clock::time_point now);

  sql::Connection& connection_;
  CoordinatorOptions options_;
  Cache cache_;
  Roster roster_;
  Thinkers thinkers_{options_.thinkers};
};

}  // namespace tunefarm
