#pragma once

#include "client/export.h"
#include "client/follow.h"
#include "client/input.h"
#include "client/store.h"

namespace tunefarm::client {

struct RunOptions {
  MachineOptions machine;
  StoreOptions store;
  std::optional<std::string> out;  // The folder to export into.
  ExportOptions how;
  // If set, a store that is in use is no error: the run waits for another local one, or goes to a coordinator's
  // workers. This may cancel the wait.
  Observer* shares_store = nullptr;
};

// One campaign on this machine, with its coordinator in this process. The same campaign and options resume it.
class Run {
 public:
  // Opens the store, and adds nothing to it yet. It throws InputError for whatever can be known to be wrong, so that no
  // long work is done in vain.
  Run(Campaign campaign, const RunOptions& options);

  [[nodiscard]] OpenStore& store() { return *store_; }

  // Adds or finds the campaign, and sees it to its end. False if it was cancelled before that.
  bool work(Observer& observer);

  // The calls below are only for after `work`.
  [[nodiscard]] CampaignId campaign() const { return id_.value(); }
  // Returns the files that were written. The options must have had a folder.
  std::vector<fs::path> export_records();

 private:
  Campaign campaign_;
  std::optional<LocalPlan> plan_;  // Nothing if a coordinator serves the campaign.
  std::optional<ExportRequest> export_;
  std::optional<OpenStore> store_;
  std::optional<CampaignId> id_;
};

// Enqueues it for a coordinator's workers.
CampaignId submit(sql::Connection& connection, const Campaign& campaign);

}  // namespace tunefarm::client
