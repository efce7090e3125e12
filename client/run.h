#pragma once

#include "client/export.h"
#include "client/follow.h"
#include "client/input.h"
#include "client/store.h"

namespace tunefarm::client {

struct RunOptions {
  InputOptions input;
  MachineOptions machine;
  StoreOptions store;
  std::optional<std::string> out;  // The folder to export into.
  ExportOptions how;
};

// One campaign on this machine, with its coordinator in this process. The same options resume it.
class LocalRun {
 public:
  // Opens the store, and adds or finds the campaign. Before that, it throws InputError for whatever can be known to be
  // wrong, so that no long work is done in vain.
  explicit LocalRun(const RunOptions& options);

  [[nodiscard]] OpenStore& store() { return *store_; }
  [[nodiscard]] CampaignId campaign() const { return campaign_; }

  // False if it was cancelled before the campaign's end.
  bool work(Observer& observer) { return work_until_ended(store_->connection(), campaign_, plan_, observer); }
  // Returns the files that were written. The options must have had a folder.
  std::vector<fs::path> export_records();

 private:
  LocalPlan plan_;
  std::optional<ExportRequest> export_;
  std::optional<OpenStore> store_;
  CampaignId campaign_{};
};

// Enqueues it for a coordinator's workers.
CampaignId submit(sql::Connection& connection, const Campaign& campaign);

}  // namespace tunefarm::client
