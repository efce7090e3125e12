#include "client/resumption.h"

#include "common/base/log.h"
#include "common/base/text.h"
#include "coordinator/store/progress.h"

namespace tunefarm::client {
namespace {

// Equal for two commands that ask for the same work on the same machine.
Hash fingerprint_of(const Campaign& campaign, const std::string& identity) {
  const CampaignSettings& s = campaign.settings;
  const auto milliseconds = [](std::optional<Millis> time) { return time.value_or(Millis{0}).count(); };
  Hasher hasher;
  hasher.add(campaign.name).add(identity).add(join(campaign.targets, " "));
  hasher.add(fmt::format("{} {} {} {} {} {} {} {} {} {}", name_of(s.strategy), s.seed, s.max_configs.value_or(0),
                         milliseconds(s.max_time), milliseconds(s.run_timeout), s.compile_timeout.count(),
                         name_of(s.timing_mode), s.compile_only, s.find_only, s.max_workspace.value_or(-1)));
  hasher.add(name_of(s.racing)).add(s.revalidate ? "revalidate" : "");
  hasher.add(fmt::format("{} {}", milliseconds(s.budget), s.stop_early));
  if (s.deadline) hasher.add(fmt::format("within {}", s.deadline->count()));
  if (campaign.miopen) {
    const auto& [solvers, algorithms, skipped, dynamic_only] = *campaign.miopen;
    hasher.add(fmt::format("{}/{}/{}/{}", join(solvers, " "), join(algorithms, " "), join(skipped, " "), dynamic_only));
  }
  for (const auto& solver : campaign.solvers) hasher.add(solver->bundle.hash().hex);
  for (const auto& [problem, weight, tags] : campaign.problems) {
    hasher.add(problem.key).add(std::to_string(weight)).add(join(tags, " "));
  }
  return hasher.finish();
}

}  // namespace

CampaignId resume_or_add(sql::Connection& connection, const Campaign& campaign, const std::string& identity) {
  const Hash fingerprint = fingerprint_of(campaign, identity);
  sql::Transaction tx{connection};
  std::optional<CampaignId> id =
      store::find_resumable_campaign(tx, fingerprint, std::ranges::none_of(campaign.solvers, &Solver::is_opaque));
  if (id) {
    store::resubmit(tx, *id);
    const store::Progress progress = store::get_progress(tx, *id);
    log::info("{} campaign {}, with {} stored",
              progress.state == store::CampaignState::done ? "showing finished" : "resuming", number_of(*id),
              counted(progress.passed + progress.rejected, "config"));
  } else {
    id = store::add_campaign(tx, campaign, fingerprint);
  }
  tx.commit();
  return *id;
}

CampaignId rejoin_or_submit(sql::Connection& connection, const Campaign& campaign) {
  const Hash request = fingerprint_of(campaign, "");
  sql::Transaction tx{connection};
  std::optional<CampaignId> id = store::find_requested_campaign(tx, request);
  if (id) {
    log::info("following campaign {}, which was submitted before", number_of(*id));
  } else {
    store::set_request_hash(tx, id.emplace(store::add_campaign(tx, campaign)), request);
  }
  tx.commit();
  return *id;
}

}  // namespace tunefarm::client
