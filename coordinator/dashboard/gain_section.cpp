#include "coordinator/dashboard/plots.h"
#include "coordinator/dashboard/sections.h"

namespace tunefarm::dashboard {
namespace {

using MaybeSide = std::optional<reading::Gain::Side>;

std::optional<Millis> time_of_side(const MaybeSide& side) { return side ? std::optional{side->time} : std::nullopt; }

std::string problems_counted(std::int64_t count) { return grouped(count) + (count == 1 ? " problem" : " problems"); }

Html what_is_left_out(const TargetTotal& total, const Sides& sides) {
  std::vector<std::string> parts;
  if (total.only_after > 0) {
    parts.push_back(fmt::format("{} with {} ({} of weighted time after)", problems_counted(total.only_after),
                                sides.no_before, kernel_time(total.only_after_time)));
  }
  if (const std::int64_t lacking = total.only_before + total.untimed; lacking > 0) {
    parts.push_back(fmt::format("{} with {}", problems_counted(lacking), sides.no_after));
  }
  return parts.empty() ? Html{} : Html::of(" <b>Left out of both sums:</b> {}.", join(parts, "; "));
}

Html what_is_the_same(const TargetTotal& total) {
  if (total.same_code == 0) return {};
  return Html::of(
      " <b>The same code on both sides:</b> {}. Such times are shown as measured, and count as no speed-up.",
      problems_counted(total.same_code));
}

// Derived from the reported speed-up, so that noise is never shown as time saved.
Tile change_tile(const TargetTotal& total) {
  const double ratio = total.overall.value;
  if (ratio == 1) return {"Saved", percent(0), "nothing measurable"};
  return {ratio < 1 ? "Lost" : "Saved", percent(std::abs(1 - 1 / ratio)),
          kernel_time(total.after * std::abs(ratio - 1))};
}

// The solvers and configs of some problems.
class Choices {
 public:
  Choices(sql::Transaction& tx, std::span<const reading::Gain> gains) {
    std::vector<SearchId> searches;
    for (const reading::Gain& gain : gains) {
      for (const MaybeSide* side : {&gain.before, &gain.after}) {
        if (*side && (*side)->search) searches.push_back(*(*side)->search);
      }
    }
    params_ = reading::param_names(tx, searches);
  }

  Html of(const MaybeSide& side) {
    if (!side) return dash();
    if (!side->config) return side->solver;
    return with_detail(side->solver, config_code(params_[side->search.value_or(SearchId{})], *side->config));
  }

  Html outcome_of(const reading::Gain& gain) {
    if (!gain.finals) return of(gain.after);
    if (gain.after) return of(gain.after) + (gain.has_failed_search ? badge("a search failed", Tone::bad) : Html{});
    const Tone tone = gain.state == store::FinalsState::pending ? Tone::quiet : Tone::warn;
    return badge(state_of(gain), gain.has_failed_search ? Tone::bad : tone);
  }

 private:
  std::map<SearchId, std::vector<std::string>> params_;
};

}  // namespace

std::string_view state_of(const reading::Gain& gain) {
  if (gain.has_failed_search) return "failed";
  if (gain.state == store::FinalsState::no_solver) return "no solver";
  return gain.state == store::FinalsState::done && !gain.after ? "no record" : name_of(gain.state);
}

Sides campaign_sides() {
  return {.before = "the fastest default config",
          .after = "the fastest record",
          .no_before = "no time for any default config",
          .no_after = "no record"};
}

Html gain_summary(PageContext& context, const TargetTotal& total, const Sides& sides) {
  Html summary = heading(Html::of("Weighted kernel time on {}", context.target_name(total.target)));
  if (total.compared == 0) {
    return summary + warning("No problem has a time both before and after, so the gain is unknown." +
                             what_is_left_out(total, sides));
  }
  summary += tiles({{"Before", kernel_time(total.before), sides.before},
                    {"After", kernel_time(total.after), sides.after},
                    {"Speed-up", speed_up_or_dash(total.overall), "over " + problems_counted(total.compared)},
                    change_tile(total)});
  return summary + note("Each problem's time is multiplied by its weight: how often the application calls it." +
                        what_is_the_same(total) + what_is_left_out(total, sides));
}

Html gain_table(PageContext& context, std::span<const reading::Gain> shown, std::span<const reading::Gain> all,
                const Sides& sides) {
  const auto weighted = [](const reading::Gain& gain, const MaybeSide& side) {
    return side ? static_cast<double>(gain.weight) * side->time.count() : 0;
  };
  std::map<TargetId, double> longest;
  for (const reading::Gain& gain : all) {
    double& most = longest[gain.target];
    most = std::max({most, weighted(gain, gain.before), weighted(gain, gain.after)});
  }
  std::vector<HtmlTable::Column> columns{{"Problem"},
                                         numbers("Weight"),
                                         {sides.shows_both_configs ? sides.after : "Fastest record"},
                                         numbers("Before"),
                                         numbers("After"),
                                         numbers("Speed-up"),
                                         {Html::of("Weighted time<br>{}", bar_legend("before", "after"))}};
  if (sides.shows_both_configs) columns.insert(columns.begin() + 2, {sides.before});
  HtmlTable table{columns};
  Choices choices{context.tx, shown};
  for (const reading::Gain& gain : shown) {
    const Html key = problem_key(gain.problem);
    const Html problem = gain.finals ? context.link(*gain.finals, key) : key;
    const auto share = [&](const MaybeSide& side) { return side ? weighted(gain, side) / longest[gain.target] : 0; };
    const Html ratio = speed_up_or_dash(speed_up_of(gain));
    std::vector<Html> cells{longest.size() > 1 ? with_detail(problem, context.target_name(gain.target)) : problem,
                            grouped(gain.weight),
                            choices.outcome_of(gain),
                            time_or_dash(time_of_side(gain.before)),
                            time_or_dash(time_of_side(gain.after)),
                            gain.is_same_code ? with_detail(ratio, "same code") : ratio,
                            paired_bars(share(gain.before), share(gain.after))};
    if (sides.shows_both_configs) cells.insert(cells.begin() + 2, choices.of(gain.before));
    table.add_row(cells);
  }
  return table.html();
}

}  // namespace tunefarm::dashboard
