#pragma once

#include "coordinator/service/server.h"

namespace tunefarm {

// Runs a coordinator and its server while the connection holds the store's lock. Without the lock it drops both, and
// keeps trying to connect and take the lock.
//
// The lock belongs to the PostgreSQL session that also carries every transaction, so a coordinator that has lost it
// cannot commit, and it acknowledges only what it has committed. A pooler in transaction mode would break this.
class Service {
 public:
  Service(sql::Connection& connection, const CoordinatorOptions& options, Address address);

  // Serves, or waits for the store, for about this long. Throws InputError if it cannot listen and has never had to
  // wait, or if a newer tunefarm has migrated the store.
  void run_for(Millis duration);

  // Null while it waits.
  [[nodiscard]] const Coordinator* coordinator() const { return server_ ? &*coordinator_ : nullptr; }
  // Once it has served, with the port that the system chose.
  [[nodiscard]] const std::string& endpoint() const { return address_.endpoint; }

 private:
  void try_to_lead();
  bool take_lock();
  void step_down(const Error& why);
  void warn_once(const std::string& warning);

  sql::Connection& connection_;
  CoordinatorOptions options_;
  Address address_;
  std::optional<Coordinator> coordinator_;
  std::optional<Server> server_;
  bool is_connected_ = true;
  std::string last_warning_;
  Clock::time_point next_try_;
};

}  // namespace tunefarm
