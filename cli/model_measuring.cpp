#include "cli/model_measuring.h"

#include "cli/follow.h"
#include "common/base/log.h"

namespace tunefarm {
namespace {

class ModelMeasurer {
 public:
  ModelMeasurer(sql::Connection& connection, const MeasuringOptions& options, std::vector<ModelSubject>& subjects,
                Clock::time_point deadline)
      : connection_{connection}, options_{options}, subjects_{subjects}, deadline_{deadline} {}

  bool measure(const std::string& name, const CampaignSettings& settings) {
    if (missing().empty()) return true;
    const bool is_local = take_store_unless_served(connection_);
    if (!settle_earlier(name, is_local)) return false;
    const std::optional<LocalPlan> local = is_local ? std::optional{plan_here()} : std::nullopt;
    std::vector<store::Measurements> wanted = missing();
    if (local) std::erase_if(wanted, [&](const store::Measurements& each) { return !is_here(*local, each); });
    if (wanted.empty()) return true;

    const CampaignId id = add(name, settings, wanted, is_local);
    if (!local) return wait_for_end(connection_, id, deadline_);
    catch_stop_signals();
    if (work_until_ended(connection_, id, *local, options_.verbose, deadline_)) return true;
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
      return std::ranges::all_of(earlier, [&](CampaignId id) { return wait_for_end(connection_, id, deadline_); });
    for (const CampaignId id : earlier) give_up(connection_, id);
    return true;
  }

  [[nodiscard]] LocalPlan plan_here() const {
    // This machine's best back end may not be the one that tuned.
    const Backend tuned_on = subjects_.front().target().backend;
    BackendOptions backend = options_.backend;
    if (!backend.backend) backend.backend = tuned_on;
    if (backend.asks_for_miopen()) throw InputError{"MIOpen's solvers get no model"};
    return plan_local_timing({}, backend.choose({}), options_.workers);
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
  const MeasuringOptions& options_;
  std::vector<ModelSubject>& subjects_;
  Clock::time_point deadline_;
};

}  // namespace

bool measure_for_models(sql::Connection& connection, std::vector<ModelSubject>& subjects, const std::string& name,
                        const CampaignSettings& settings, const MeasuringOptions& options, Clock::time_point deadline) {
  return ModelMeasurer{connection, options, subjects, deadline}.measure(name, settings);
}

}  // namespace tunefarm
