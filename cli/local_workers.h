#pragma once

#include <list>

#include "common/base/process.h"
#include "spec/campaign/campaign.h"
#include "worker/agent/probe.h"

namespace tunefarm {

// How `run` uses this machine.
struct LocalPlan {
  std::vector<std::string> worker_arguments;
  std::int64_t workers = 1;
  // The targets and the toolchain. A campaign is only resumed on the same.
  std::string identity;
  std::vector<Target> targets;
};

// Says what will be used. Throws InputError if this machine cannot serve the campaign's targets.
LocalPlan plan_local_run(const Campaign& campaign, const worker::BackendChoice& choice,
                         std::optional<std::int64_t> workers);

// The same, with one worker on the CPU unless told otherwise, since several would disturb each other's times.
LocalPlan plan_local_timing(const Campaign& campaign, const worker::BackendChoice& choice,
                            std::optional<std::int64_t> workers);

// `tunefarm worker` processes, which end with this one however it ends.
class LocalWorkers {
 public:
  LocalWorkers(const LocalPlan& plan, const std::string& endpoint, const fs::path& spool, bool verbose);

  [[nodiscard]] bool any_running();
  void ask_to_stop();

 private:
  std::list<Process> processes_;
};

}  // namespace tunefarm
