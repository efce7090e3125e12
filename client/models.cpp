#include "client/models.h"

#include "common/base/log.h"

namespace tunefarm::client {
namespace {

class ModelMeasurer {
 public:
  ModelMeasurer(sql::Connection& connection, const MachineOptions& options, std::vector<ModelSubject>& subjects,
                Observer& observer)
      : connection_{connection}, options_{options}, subjects_{subjects}, observer_{observer} {}

  bool measure(const std::string& name, const CampaignSettings& settings) {
    if (missing().empty()) return true;
    const bool is_local = take_store_unless_served(connection_, observer_);
    if (!settle_earlier(name, is_local)) return false;
    const std::optional<LocalPlan> local = is_local ? std::optional{plan_here()} : std::nullopt;
    std::vector<store::Measurements> wanted = missing();
    if (local) std::erase_if(wanted, [&](const store::Measurements& each) { return !is_here(*local, each); });
    if (wanted.empty()) return true;

    const CampaignId id = add(name, settings, wanted, is_local);
    if (!local) return wait_for_end(connection_, id, observer_);
    if (work_until_ended(connection_, id, *local, observer_)) return true;
    give_up(connection_, id);
    return false;
  }

 private:
  // By the trials that are stored now.
  std::vector<store::Measurements> missing() {
    sql::Transaction tx{connection_};
    std::vector<store::Measurements> wanted;
    for (ModelSubject& subject : subjects_) {
      subject.refresh(tx);
      if (store::Measurements its = subject.missing(); !its.configs.empty()) wanted.push_back(std::move(its));
    }
    return wanted;
  }

  // What an earlier command left running: a cluster is still at it, and on this machine nobody is.
  bool settle_earlier(const std::string& name, bool is_local) {
    const std::vector<CampaignId> earlier = [&] {
      sql::Transaction tx{connection_};
      return store::unfinished_measurements(tx, name, is_local);
    }();
    if (!is_local)
      return std::ranges::all_of(earlier, [&](CampaignId id) { return wait_for_end(connection_, id, observer_); });
    for (const CampaignId id : earlier) give_up(connection_, id);
    return true;
  }

  [[nodiscard]] LocalPlan plan_here() const {
    // This machine's best back end may not be the one that tuned.
    const Backend tuned_on = subjects_.front().target().backend;
    MachineOptions machine = options_;
    if (!machine.backend.backend) machine.backend.backend = tuned_on;
    if (machine.backend.asks_for_miopen()) throw InputError{"MIOpen's solvers get no model"};
    Campaign campaign{.settings = {.compares = true}};
    for (const ModelSubject& subject : subjects_) {
      check_trusted(*campaign.solvers.emplace_back(subject.source().solver), machine.allow_commands);
    }
    return plan_local_run(campaign, machine);
  }

  [[nodiscard]] bool is_here(const LocalPlan& local, const store::Measurements& wanted) const {
    const auto is_its = [&](const ModelSubject& subject) { return &subject.source() == wanted.source; };
    return std::ranges::count(local.targets, std::ranges::find_if(subjects_, is_its)->target()) > 0;
  }

  CampaignId add(const std::string& name, const CampaignSettings& settings,
                 const std::vector<store::Measurements>& wanted, bool is_local) {
    sql::Transaction tx{connection_};
    const CampaignId id =
        store::add_measurements(tx, name, settings, wanted, is_local ? std::optional{hash_of(name)} : std::nullopt);
    tx.commit();
    long long count = 0;
    for (const store::Measurements& each : wanted) {
      for (const auto& [problem, configs] : each.configs) count += std::ssize(configs);
    }
    log::info("measuring {} as campaign {}{}", counted(count, "config"), number_of(id),
              is_local ? "" : ", on the workers of the store's coordinator");
    return id;
  }

  sql::Connection& connection_;
  const MachineOptions& options_;
  std::vector<ModelSubject>& subjects_;
  Observer& observer_;
};

void train_all(sql::Connection& connection, std::vector<ModelSubject>& subjects, Models& models) {
  models.is_complete = true;
  sql::Transaction tx{connection};
  for (ModelSubject& subject : subjects) {
    subject.refresh(tx);
    if (const std::size_t lacking = subject.missing().configs.size(); lacking > 0) {
      log::warn("no model of {} for {}: {} could not be measured; it takes such a device, with {}",
                subject.source().solver->id, subject.target().describe(),
                counted(static_cast<long long>(lacking), "shape"), subject.source().toolchain.compiler);
      models.is_complete = false;
    } else {
      models.fitted.push_back(
          {subject.source().solver->id, subject.target(), std::ssize(subject.plan().wanted), subject.train(tx)});
    }
  }
  tx.commit();
}

}  // namespace

std::optional<Models> make_models(sql::Connection& connection, CampaignId campaign, bool all, const ModelLimits& limits,
                                  const MachineOptions& machine, Observer& observer) {
  Models models;
  if (!all) models.scope.campaign = campaign;
  CampaignSettings settings;
  std::vector<ModelSubject> subjects;
  {
    sql::Transaction tx{connection};
    settings = store::get_settings(tx, campaign);
    subjects = model_subjects(tx, store::get_records(tx, models.scope.campaign), limits);
  }
  if (subjects.empty()) {
    log::warn("no model was made: tune at least {} shapes with a solver{}", fewest_model_shapes,
              all ? "" : ", or give --all to use every campaign's");
    return models;
  }
  const std::string name = all ? "model all" : fmt::format("model {}", number_of(campaign));
  if (!ModelMeasurer{connection, machine, subjects, observer}.measure(name, settings)) return std::nullopt;
  train_all(connection, subjects, models);
  return models;
}

}  // namespace tunefarm::client
