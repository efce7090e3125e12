#pragma once

#include <span>

#include "common/base/statistics.h"
#include "coordinator/store/progress.h"
#include "coordinator/store/reading/gains.h"
#include "coordinator/store/reading/outcomes.h"

// The figures that pages derive from what the store holds.
namespace tunefarm::dashboard {

namespace reading = store::reading;

// Nothing without both times.
std::optional<SpeedUp> speed_up_of(const reading::Gain& gain);
std::optional<SpeedUp> speed_up_of(const reading::SearchOutcome& search);

// Weighted kernel time on one target: each problem's time multiplied by its weight, and added up.
struct TargetTotal {
  TargetId target{};
  std::int64_t compared = 0;  // Problems with both times. Only these are in `before` and `after`.
  Millis before{};
  Millis after{};
  std::vector<double> speed_ups;  // One for each compared problem.
  std::int64_t same_code = 0;     // Compared problems that count as no speed-up, whatever their times.
  SpeedUp overall;
  std::int64_t only_after = 0;
  Millis only_after_time{};
  std::int64_t only_before = 0;
  std::int64_t untimed = 0;
};
// In the order of the targets' ids.
std::vector<TargetTotal> totals_by_target(std::span<const reading::Gain> gains);

// By target. Within one, the problems that have taken the most weighted time on either side come first.
void sort_by_weighted_time(std::vector<reading::Gain>& gains);

struct Influence {
  struct Value {
    std::string text;
    Millis median{};
  };

  std::string param;
  // The share of the variance of log time that this parameter explains alone, corrected for chance (epsilon squared).
  // Nothing if no value was tried twice.
  std::optional<double> share;
  std::vector<Value> values;  // The fastest first.
};
// Of the parameters that had several values among the configs that passed, the most influential first.
std::vector<Influence> influences(std::span<const std::string> params, std::span<const reading::TriedConfig> tried);

// Until the last config has been tried, at `pace` for each. Nothing unless the campaign runs and both are known.
std::optional<Millis> time_to_go(const store::Progress& progress, std::optional<Millis> pace);

}  // namespace tunefarm::dashboard
