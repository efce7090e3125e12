#include "coordinator/dashboard/analysis.h"

#include <cmath>
#include <map>

#include "common/base/text.h"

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

Influence influence_of(std::span<const std::string> values, std::span<const Millis> all) {
  // How many more configs than values it takes before the share is much more than chance.
  constexpr std::size_t least_spare = 10;
  TimesByValue groups;
  for (std::size_t i = 0; i < all.size(); ++i) groups[values[i]].push_back(all[i]);
  Influence influence;
  double within = 0;
  for (const auto& [value, times] : groups) {
    within += squared_deviations(times);
    influence.values.push_back({std::string{value}, median(times)});
  }
  std::ranges::stable_sort(influence.values, {}, &Influence::Value::median);
  if (all.size() < groups.size() + std::max(groups.size(), least_spare)) return influence;
  const double variance = squared_deviations(all) / static_cast<double>(all.size() - 1);
  const double unexplained = within / static_cast<double>(all.size() - groups.size());
  // Equal times leave only rounding errors to explain.
  influence.share = variance < 1e-18 ? 0 : std::max(0.0, 1 - unexplained / variance);
  return influence;
}

// Equal for two lists if their values change in the same places.
std::vector<std::size_t> pattern_of(std::span<const std::string> values) {
  std::map<std::string_view, std::size_t> numbers;
  std::vector<std::size_t> pattern;
  for (const std::string& value : values) pattern.push_back(numbers.try_emplace(value, numbers.size()).first->second);
  return pattern;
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

std::vector<reading::Gain> slower_ones(std::span<const reading::Gain> gains) {
  const auto ratio = [](const reading::Gain& gain) { return speed_up_of(gain).value_or(SpeedUp{1, {}}).value; };
  std::vector<reading::Gain> slower;
  std::ranges::copy_if(gains, std::back_inserter(slower), [&](const reading::Gain& gain) { return ratio(gain) < 1; });
  std::ranges::stable_sort(slower, {}, ratio);
  return slower;
}

Influences influences(std::vector<std::string> params, std::span<const reading::TriedConfig> tried) {
  std::vector<std::vector<std::string>> columns(params.size());
  std::vector<Millis> all;
  for (const reading::TriedConfig& each : tried) {
    if (!each.time || each.config.empty()) continue;
    const std::vector<std::string_view> values = split(each.config, ',');
    if (params.empty()) {
      while (params.size() < values.size()) params.push_back(fmt::format("field {}", params.size() + 1));
      columns.resize(params.size());
    }
    if (values.size() != params.size()) continue;
    all.push_back(*each.time);
    for (std::size_t i = 0; i < params.size(); ++i) columns[i].emplace_back(values[i]);
  }
  Influences found;
  std::vector<std::vector<std::size_t>> patterns;
  for (const std::vector<std::string>& column : columns) patterns.push_back(pattern_of(column));
  for (std::size_t i = 0; i < params.size() && !all.empty(); ++i) {
    if (std::ranges::max(patterns[i]) == 0) {
      found.fixed.push_back(fmt::format("{}={}", params[i], columns[i].front()));
    } else if (&*std::ranges::find(patterns, patterns[i]) == &patterns[i]) {
      std::vector<std::string> together{params[i]};
      for (std::size_t other = i + 1; other < params.size(); ++other) {
        if (patterns[other] != patterns[i]) continue;
        together.push_back(params[other]);
        for (std::size_t row = 0; row < all.size(); ++row) columns[i][row] += ", " + columns[other][row];
      }
      found.varied.emplace_back(influence_of(columns[i], all)).params = std::move(together);
    }
  }
  std::ranges::stable_sort(found.varied, std::greater{}, [](const Influence& each) { return each.share.value_or(-1); });
  return found;
}

bool has_words(std::string_view text, std::string_view filter) {
  const std::string lower_text = to_lower(text);
  const std::string lower_filter = to_lower(filter);
  const auto is_inside_number = [&](std::size_t at) {
    const auto is_digit = [&](std::size_t i) {
      return i < lower_text.size() && lower_text[i] >= '0' && lower_text[i] <= '9';
    };
    return at > 0 && is_digit(at - 1) && is_digit(at);
  };
  return std::ranges::all_of(words(lower_filter), [&](std::string_view word) {
    std::size_t at = lower_text.find(word);
    while (at != std::string::npos && (is_inside_number(at) || is_inside_number(at + word.size())))
      at = lower_text.find(word, at + 1);
    return at != std::string::npos;
  });
}

}  // namespace tunefarm::dashboard
