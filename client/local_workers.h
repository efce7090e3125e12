#pragma once

#include <list>

#include "client/machine.h"
#include "common/base/process.h"
#include "spec/campaign/campaign.h"
#include "worker/agent/time_sheet.h"

namespace tunefarm::client {

// How a campaign uses this machine.
struct LocalPlan {
  worker::BackendChoice backend;
  std::vector<std::string> worker_arguments;
  std::vector<std::string> environment;  // NAME=value, for the workers.
  std::int64_t workers = 1;
  // The targets and the toolchain. A campaign is only resumed on the same.
  std::string identity;
  std::vector<Target> targets;
  bool verbose = false;
};

// Says what will be used. Throws InputError if this machine cannot serve the campaign's targets.
LocalPlan plan_local_run(const Campaign& campaign, const MachineOptions& options);

// `tunefarm worker` processes, which end with this one however it ends.
class LocalWorkers {
 public:
  LocalWorkers(const LocalPlan& plan, const std::string& endpoint, const fs::path& folder);

  [[nodiscard]] bool any_running();
  void ask_to_stop();
  // The mean of those that have ended.
  [[nodiscard]] worker::TimeUse time_use() const;

 private:
  fs::path time_sheet_;
  std::list<Process> processes_;
};

}  // namespace tunefarm::client
