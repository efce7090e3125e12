#include "coordinator/dashboard/analysis.h"

#include <cmath>
#include <map>

namespace tunefarm::dashboard {
namespace {

using TimesByValue = std::map<std::string_view, std::vector<Millis>>;

// Of the logarithms, from their mean.
double squared_deviations(std::span<const Millis> times) {
  double mean = 0;
  for (const Millis time : times) mean += std::log(time.count()) / static_cast<double>(times.size());
  double sum = 0;
  for (const Millis time : times) sum += std::pow(std::log(time.count()) - mean, 2);
  return sum;
}

Influence influence_of(const std::string& param, const TimesByValue& groups, std::span<const Millis> all) {
  Influence influence{.param = param};
  double within = 0;
  for (const auto& [value, times] : groups) {
    within += squared_deviations(times);
    influence.values.push_back({std::string{value}, median(times)});
  }
  std::ranges::stable_sort(influence.values, {}, &Influence::Value::median);
  if (all.size() == groups.size()) return influence;
  const double variance = squared_deviations(all) / static_cast<double>(all.size() - 1);
  const double unexplained = within / static_cast<double>(all.size() - groups.size());
  // Equal times leave only rounding errors to explain.
  influence.share = variance < 1e-18 ? 0 : std::max(0.0, 1 - unexplained / variance);
  return influence;
}

// The ratio of the weighted sums on one target. Some problem must have both times.
SpeedUp overall_speed_up(std::span<const reading::Gain> gains, TargetId target) {
  Millis before{};
  Millis after{};
  // Margins are summed, not combined in quadrature: picking the fastest biases every problem the same way.
  Millis uncertainty{};
  bool has_margins = true;
  for (const reading::Gain& gain : gains) {
    if (gain.target != target || !gain.before || !gain.after) continue;
    const auto weight = static_cast<double>(gain.weight);
    after += weight * gain.after->time;
    before += weight * (gain.is_same_code ? gain.after : gain.before)->time;
    if (gain.is_same_code) continue;
    uncertainty += weight * gain.before->time * gain.margin.value_or(0);
    has_margins = has_margins && gain.margin;
  }
  return speed_up(before, after, has_margins ? std::optional{uncertainty / before} : std::nullopt);
}

}  // namespace

std::optional<SpeedUp> speed_up_of(const reading::Gain& gain) {
  if (!gain.before || !gain.after) return std::nullopt;
  return gain.is_same_code ? SpeedUp{1, 0.0} : speed_up(gain.before->time, gain.after->time, gain.margin);
}

std::optional<SpeedUp> speed_up_of(const reading::SearchOutcome& search) {
  if (!search.record || !search.record->default_time) return std::nullopt;
  return speed_up(*search.record->default_time, search.record->time, search.record->speed_up_margin);
}

std::vector<TargetTotal> totals_by_target(std::span<const reading::Gain> gains) {
  std::map<TargetId, TargetTotal> by_target;
  for (const reading::Gain& gain : gains) {
    TargetTotal& total = by_target[gain.target];
    total.target = gain.target;
    const auto weight = static_cast<double>(gain.weight);
    if (gain.before && gain.after) {
      ++total.compared;
      total.before += weight * gain.before->time;
      total.after += weight * gain.after->time;
      total.speed_ups.push_back(speed_up_of(gain)->value);
      total.same_code += gain.is_same_code ? 1 : 0;
    } else if (gain.after) {
      ++total.only_after;
      total.only_after_time += weight * gain.after->time;
    } else {
      ++(gain.before ? total.only_before : total.untimed);
    }
  }
  std::vector<TargetTotal> totals;
  for (auto& [target, total] : by_target) {
    if (total.compared > 0) total.overall = overall_speed_up(gains, target);
    totals.push_back(std::move(total));
  }
  return totals;
}

void sort_by_weighted_time(std::vector<reading::Gain>& gains) {
  std::ranges::stable_sort(gains, {}, [](const reading::Gain& gain) {
    const Millis longer =
        std::max(gain.before ? gain.before->time : Millis{}, gain.after ? gain.after->time : Millis{});
    return std::pair{gain.target, -static_cast<double>(gain.weight) * longer.count()};
  });
}

std::vector<Influence> influences(std::span<const std::string> params, std::span<const reading::TriedConfig> tried) {
  std::vector<TimesByValue> groups(params.size());
  std::vector<Millis> all;
  for (const reading::TriedConfig& each : tried) {
    const std::vector<std::string_view> values = split(each.config, ',');
    // MIOpen's perf configs have no named parameters.
    if (!each.time || values.size() != params.size()) continue;
    all.push_back(*each.time);
    for (std::size_t i = 0; i < params.size(); ++i) groups[i][values[i]].push_back(*each.time);
  }
  std::vector<Influence> found;
  for (std::size_t i = 0; i < params.size(); ++i) {
    if (groups[i].size() > 1) found.push_back(influence_of(params[i], groups[i], all));
  }
  std::ranges::stable_sort(found, std::greater{}, [](const Influence& each) { return each.share.value_or(-1); });
  return found;
}

std::optional<Millis> time_to_go(const store::Progress& progress, std::optional<Millis> pace) {
  if (progress.state != store::CampaignState::running || !progress.planned || !pace) return std::nullopt;
  return *pace *
         static_cast<double>(std::max<std::int64_t>(0, *progress.planned - progress.passed - progress.rejected));
}

}  // namespace tunefarm::dashboard
