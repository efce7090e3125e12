#include "client/run.h"

#include "client/export/miopen.h"
#include "client/export/native.h"
#include "client/resumption.h"

namespace tunefarm::client {

LocalRun::LocalRun(const RunOptions& options)
    : campaign_{options.input.load(options.machine.backend.asks_for_miopen())} {
  for (const auto& solver : campaign_.solvers) check_trusted(*solver, options.machine.allow_commands);
  plan_ = plan_local_run(campaign_, options.machine);
  if (options.out) {
    export_ = options.how.prepare(*options.out);
    check_native_folder(export_->folder, campaign_);
    check_miopen_export(*export_, plan_.targets);
  } else if (options.how.base || options.how.base_name) {
    throw InputError{"--base and --base-name need --out"};
  }
  take_store_for_local_run(store_.emplace(options.store, IfAbsent::create).connection());
}

bool LocalRun::work(Observer& observer) {
  if (!id_) id_ = resume_or_add(store_->connection(), campaign_, plan_.identity);
  return work_until_ended(store_->connection(), *id_, plan_, observer);
}

std::vector<fs::path> LocalRun::export_records() {
  export_.value().scope.campaign = campaign();
  sql::Transaction tx{store_->connection()};
  return export_results(tx, *export_);
}

CampaignId submit(sql::Connection& connection, const Campaign& campaign) {
  sql::Transaction tx{connection};
  const CampaignId id = store::add_campaign(tx, campaign);
  tx.commit();
  return id;
}

}  // namespace tunefarm::client
