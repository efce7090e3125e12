#pragma once

#include <span>

#include "common/base/statistics.h"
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

// Those that take longer after than before, the worst ratio first.
std::vector<reading::Gain> slower_ones(std::span<const reading::Gain> gains);

struct Influence {
  struct Value {
    std::string text;
    Millis median{};
  };

  std::vector<std::string> params;  // Several if they always changed together, so that none can be told apart.
  // The share of the variance of log time that this parameter explains alone, corrected for chance (epsilon squared).
  // Nothing if too few configs were tried to tell.
  std::optional<double> share;
  std::vector<Value> values;  // The fastest first.
};
// Among the configs that passed.
struct Influences {
  std::vector<Influence> varied;   // The most influential first.
  std::vector<std::string> fixed;  // "UNROLL=1" for each parameter that had one value.
};
// With no `params`, as for MIOpen's solvers, the fields of the configs are numbered.
Influences influences(std::vector<std::string> params, std::span<const reading::TriedConfig> tried);

// Whether each word of `filter` is in `text`, in any case. A number matches only as a whole: 64 is not in 640.
bool has_words(std::string_view text, std::string_view filter);

}  // namespace tunefarm::dashboard
