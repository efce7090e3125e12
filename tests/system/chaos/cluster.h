#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>

#include "coordinator/store/sql.h"
#include "tests/system/chaos/faults.h"
#include "tests/system/chaos/postgres.h"

namespace tunefarm::chaos {

// A coordinator and a standby on two hosts, and workers on two more, with CURVE between them: four that replay, and
// one for each real back end.
class Cluster {
 public:
  // The logs go into `folder`, and the workers' taps into its `taps`.
  Cluster(const Network& network, Postgres& postgres, const fs::path& folder, const fs::path& recording);

  // False if its victim is already down, or is not there.
  bool inflict(const PlannedFault& fault);
  // Ends the faults that are due, and starts what has died.
  void tend();
  [[nodiscard]] bool is_healed() const { return cures_.empty(); }

  // Commits what `work` does, unless the store is away or busy.
  bool try_store(const std::function<void(sql::Transaction&)>& work);

  // The ends of workers and coordinators that nobody asked for.
  [[nodiscard]] std::vector<std::string> surprises() const;
  [[nodiscard]] int takeovers() const { return takeovers_; }

 private:
  bool hit(Service& service, int signal, Millis lasts, bool with_children = false);
  bool hit_child(const Service& service, int signal, const PlannedFault& fault);
  bool kill_executor(const Service& worker, const PlannedFault& fault);
  bool cut(Host host, Millis lasts);
  void find_leader();

  const Network& network_;
  Postgres& postgres_;
  std::optional<sql::Connection> connection_;
  std::deque<Service> coordinators_;
  std::deque<Service> workers_;
  std::size_t leader_ = 0;
  int takeovers_ = 0;
  Clock::time_point compiler_spared_until_;
  std::set<Host> cut_off_;
  std::multimap<Clock::time_point, std::function<void()>> cures_;
};

}  // namespace tunefarm::chaos
