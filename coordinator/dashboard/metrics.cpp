#include "coordinator/dashboard/pages.h"
#include "coordinator/store/reading/activity.h"

namespace tunefarm::dashboard {
namespace {

// All are gauges: a quarantine takes trials out of a campaign's counts.
class Gauges {
 public:
  // Only numbers and fixed words: anyone may read the metrics, so they hold no text of a user's or a worker's.
  using Labels = std::vector<std::pair<std::string_view, std::string>>;

  template <class Number>
  void add(std::string_view name, std::string_view help, const Labels& labels, Number value) {
    std::string& family = families_[name];
    if (family.empty()) family = fmt::format("# HELP tunefarm_{0} {1}\n# TYPE tunefarm_{0} gauge\n", name, help);
    std::vector<std::string> pairs;
    for (const auto& [label, text] : labels) pairs.push_back(fmt::format("{}=\"{}\"", label, text));
    family += fmt::format("tunefarm_{}{} {}\n", name, pairs.empty() ? "" : "{" + join(pairs, ",") + "}", value);
  }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (const auto& [name, family] : families_) all += family;
    return all;
  }

 private:
  std::map<std::string_view, std::string> families_;
};

void add_campaign_gauges(Gauges& gauges, const store::Progress& p, std::optional<Millis> pace) {
  const Gauges::Labels own{{"campaign_id", std::to_string(number_of(p.id))}};
  const auto with = [&](std::string_view label, std::string_view value) {
    Gauges::Labels labels = own;
    labels.emplace_back(label, value);
    return labels;
  };
  for (const std::string_view state : enum_names(p.state)) {
    gauges.add("campaign_state", "1 for the campaign's state.", with("state", state),
               state == name_of(p.state) ? 1 : 0);
  }
  gauges.add("campaign_problems", "Problems in the campaign.", own, p.problems);
  for (const auto& [state, count] : {std::pair{"pending", p.searches - p.searches_done - p.searches_failed},
                                     std::pair{"done", p.searches_done}, std::pair{"failed", p.searches_failed}}) {
    gauges.add("campaign_searches", "Searches, by state.", with("state", state), count);
  }
  for (const auto& [outcome, count] : {std::pair{"passed", p.passed}, std::pair{"rejected", p.rejected}}) {
    gauges.add("campaign_configs", "Configs tried, by outcome.", with("outcome", outcome), count);
  }
  if (p.planned) gauges.add("campaign_planned_configs", "Configs to try at most, if known.", own, *p.planned);
  gauges.add("campaign_spent_seconds", "Workers' time.", own, p.spent.count() / 1000);
  if (const auto left = p.time_left(pace)) {
    gauges.add("campaign_eta_seconds", "Time until its configs or its time run out, if known.", own,
               left->time.count() / 1000);
  }
}

void add_worker_gauges(Gauges& gauges, sql::Transaction& tx) {
  const std::vector<reading::WorkerActivity> workers = reading::worker_activity(tx);
  for (const std::string_view health : enum_names(reading::Health{})) {
    gauges.add("workers", "Workers, by health. Those gone for over an hour do not count.",
               {{"health", std::string{health}}},
               std::ranges::count(workers, parse_enum<reading::Health>(health), &reading::WorkerActivity::health));
  }
  std::map<TargetId, std::pair<double, double>> by_target;
  for (const reading::WorkerActivity& worker : workers) {
    if (!worker.use) continue;
    auto& [devices, used] = by_target[worker.target.value()];
    devices += static_cast<double>(worker.devices);
    used += *worker.use * static_cast<double>(worker.devices);
  }
  for (const auto& [target, tally] : by_target) {
    const Gauges::Labels own{{"target_id", std::to_string(number_of(target))}};
    gauges.add("devices", "Devices of connected workers.", own, tally.first);
    gauges.add("device_use_ratio", "Share of the last five minutes that they spent on trials.", own,
               tally.second / tally.first);
  }
}

}  // namespace

std::string store_metrics(sql::Transaction& tx) {
  Gauges gauges;
  const std::map<CampaignId, Millis> paces = reading::paces(tx);
  for (const store::Progress& each : store::progress_of_each(tx, store::recent_campaigns(tx)))
    add_campaign_gauges(gauges, each, paces.contains(each.id) ? std::optional{paces.at(each.id)} : std::nullopt);
  add_worker_gauges(gauges, tx);
  const reading::QueueDepth jobs = reading::queue_depth(tx);
  for (const auto& [state, count] :
       {std::pair{"queued", jobs.queued}, std::pair{"leased", jobs.leased}, std::pair{"set_aside", jobs.set_aside}}) {
    gauges.add("jobs", "Jobs that are not finished, by state.", {{"state", state}}, count);
  }
  return gauges.text();
}

std::string process_metrics(bool is_store_up, bool is_leading) {
  Gauges gauges;
  gauges.add("store_up", "1 if the store answered.", {}, is_store_up ? 1 : 0);
  gauges.add("leading", "1 if this process hands out jobs, and 0 if it waits.", {}, is_leading ? 1 : 0);
  return gauges.text();
}

}  // namespace tunefarm::dashboard
