#include "client/pilot.h"

#include "client/resumption.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "coordinator/scheduling/planning.h"

namespace tunefarm::client {

std::optional<Campaign> pilot_of(const Campaign& campaign, std::span<const std::shared_ptr<const Solver>> solvers,
                                 const Target& target) {
  // With fewer, the reference and the start of the compiler weigh too much, and the finals are not full.
  constexpr std::int64_t configs = 8;
  Campaign pilot = campaign;
  pilot.solvers.clear();
  pilot.problems.clear();
  CampaignSettings& settings = pilot.settings;
  settings.strategy = Strategy::random;
  settings.max_configs = std::min(configs, settings.max_configs.value_or(configs));
  settings.budget = settings.deadline = std::nullopt;

  // Lists often run from small to large, so the search for a problem starts in the middle.
  std::vector<WeightedProblem> problems = campaign.problems;
  std::ranges::rotate(problems, problems.begin() + std::ssize(problems) / 2);
  for (const auto& solver : solvers) {
    const auto has_search = [&](const WeightedProblem& each) {
      return preview_search(solver, each.problem, target, settings).has_value();
    };
    if (std::ranges::none_of(pilot.problems, has_search)) {
      const auto found = std::ranges::find_if(problems, has_search);
      if (found == problems.end()) continue;
      pilot.problems.push_back(*found);
    }
    pilot.solvers.push_back(solver);
  }
  return pilot.solvers.empty() ? std::nullopt : std::optional{pilot};
}

void run_pilot(const Campaign& pilot, const LocalPlan& plan, Observer& observer,
               const std::function<void(sql::Transaction&)>& read) {
  catch_stop_signals();  // Or the folder would stay.
  const ScratchFolder folder;
  OpenStore store{{.state = folder.path()}, IfAbsent::create};
  sql::Connection& connection = store.connection();
  take_store_for_local_run(connection);
  const CampaignId id = resume_or_add(connection, pilot, plan.identity);
  work_until_ended(connection, id, plan, observer);
  sql::Transaction tx{connection};
  for (const store::CampaignFailure& each : store::campaign_failures(tx, id)) {
    log::warn("{} failed on {}, so its estimate is that of failing: {}\n{}", each.solver.value_or("every solver"),
              each.problem, shorten(trim(each.reason), 1000), shorten(trim(each.first_log.value_or("")), 1000));
  }
  read(tx);
}

}  // namespace tunefarm::client
