#include "client/run.h"

#include "client/export/miopen.h"
#include "client/export/native.h"
#include "client/resumption.h"

namespace tunefarm::client {

Run::Run(Campaign campaign, const RunOptions& options) : campaign_{std::move(campaign)} {
  const auto open = [&]() -> sql::Connection& { return store_.emplace(options.store, IfAbsent::create).connection(); };
  if (options.shares_store == nullptr || take_store_unless_served(open(), *options.shares_store)) {
    for (const auto& solver : campaign_.solvers)
      check_trusted(*solver, options.machine.allow_commands || campaign_.is_users_own);
    plan_ = plan_local_run(campaign_, options.machine);
  }
  if (options.out) {
    export_ = options.how.prepare(*options.out);
    check_native_folder(export_->folder, campaign_);
    if (plan_) check_miopen_export(*export_, plan_->targets);
  } else if (options.how.base || options.how.base_name) {
    throw InputError{"--base and --base-name need --out"};
  }
  if (!store_) take_store_for_local_run(open());
}

bool Run::work(Observer& observer) {
  sql::Connection& connection = store_->connection();
  if (!id_)
    id_ = plan_ ? resume_or_add(connection, campaign_, plan_->identity) : rejoin_or_submit(connection, campaign_);
  if (!plan_) return wait_for_end(connection, *id_, observer);
  {
    // Nothing could be tuned since it was interrupted, and the deadline may have passed meanwhile.
    sql::Transaction tx{connection};
    store::restart_deadline(tx, *id_);
    tx.commit();
  }
  return work_until_ended(connection, *id_, *plan_, observer);
}

std::vector<fs::path> Run::export_records() {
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
