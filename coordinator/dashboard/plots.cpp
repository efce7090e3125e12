#include "coordinator/dashboard/plots.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

namespace tunefarm::dashboard {
namespace {

// The plot's own units, which are about a pixel.
constexpr double plot_width = 530;
constexpr double plot_height = 250;
constexpr double left_edge = 58;
constexpr double right_edge = plot_width - 18;
constexpr double top_edge = 16;
constexpr double bottom_edge = plot_height - 42;
constexpr double bar_length = 130;

enum class Spacing { whole_numbers, logarithmic };

struct Axis {
  std::string title;
  Spacing spacing{};
  double low = 0;
  double high = 1;

  // From 0 to 1.
  [[nodiscard]] double place(double value) const {
    if (spacing == Spacing::whole_numbers) return (value - low) / (high - low);
    return (std::log(value) - std::log(low)) / (std::log(high) - std::log(low));
  }
};

// It has some room at both ends, also around a single value.
Axis log_axis(std::string title, std::span<const double> values, std::optional<double> also) {
  auto [low, high] = std::ranges::minmax(values);
  low = std::min(low, also.value_or(low));
  high = std::max(high, also.value_or(high));
  const double room = std::max(1.03, std::pow(high / low, 0.05));
  return {std::move(title), Spacing::logarithmic, low / room, high * room};
}

// The least of 1, 2 or 5 times a power of ten that is no less.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double multiple : {1, 2, 5}) {
    if (multiple * power >= least) return multiple * power;
  }
  return 10 * power;
}

std::vector<double> ticks_of(const Axis& axis) {
  std::vector<double> ticks;
  const double range = axis.high / axis.low;
  if (axis.spacing == Spacing::whole_numbers || range < 4) {
    const double step =
        std::max(round_step((axis.high - axis.low) / 6), axis.spacing == Spacing::whole_numbers ? 1. : 0.);
    for (auto n = std::llround(std::ceil(axis.low / step)); static_cast<double>(n) * step <= axis.high; ++n) {
      ticks.push_back(static_cast<double>(n) * step);
    }
    return ticks;
  }
  const int stride = 1 + static_cast<int>(std::min(std::log10(range), 700.0)) / 7;
  const auto multiples = range < 15    ? std::vector<double>{1, 1.5, 2, 3, 5, 7}
                         : range < 300 ? std::vector<double>{1, 2, 5}
                                       : std::vector<double>{1};
  for (auto power = static_cast<int>(std::floor(std::log10(axis.low))); power <= std::min(std::log10(axis.high), 308.0);
       power += stride) {
    for (const double multiple : multiples) {
      if (const double tick = multiple * std::pow(10, power); tick >= axis.low && tick <= axis.high)
        ticks.push_back(tick);
    }
  }
  return ticks;
}

struct Frame {
  Axis across;
  Axis up;

  [[nodiscard]] double x(double value) const { return std::lerp(left_edge, right_edge, across.place(value)); }
  [[nodiscard]] double y(double value) const { return std::lerp(bottom_edge, top_edge, up.place(value)); }

  [[nodiscard]] Html around(std::string_view title, const Html& marks) const {
    Html axes = Html::of(R"(<path class="axis" d="M{} {}H{}"/>)", left_edge, bottom_edge, right_edge);
    for (const double tick : ticks_of(up)) {
      axes = Html::of(R"(<path class="grid" d="M{} {:.1f}H{}"/><text x="{}" y="{:.1f}" text-anchor="end">{:g}</text>)",
                      left_edge, y(tick), right_edge, left_edge - 7, y(tick) + 4, tick) +
             axes;
    }
    for (const double tick : ticks_of(across)) {
      axes += Html::of(R"(<path class="axis" d="M{0:.1f} {1}v4"/><text x="{0:.1f}" y="{2}" text-anchor="middle">)"
                       "{3:g}</text>",
                       x(tick), bottom_edge, bottom_edge + 18, tick);
    }
    axes +=
        Html::of(R"svg(<text x="{}" y="{}" text-anchor="middle">{}</text>)svg"
                 R"svg(<text transform="translate(11 {}) rotate(-90)" text-anchor="middle">{}</text>)svg",
                 (left_edge + right_edge) / 2, plot_height - 4, across.title, (top_edge + bottom_edge) / 2, up.title);
    return Html::of(R"(<figure><figcaption>{0}</figcaption><svg class="plot" role="img" aria-label="{0}" )"
                    "viewBox=\"0 0 {1} {2}\">{3}{4}</svg></figure>\n",
                    title, plot_width, plot_height, axes, marks);
  }
};

// Times in the one unit that suits them all.
struct ScaledTimes {
  ScaledTimes(std::span<const Millis> times, std::optional<Millis> default_time) {
    const bool is_short = std::ranges::max(times) < Millis{1};
    per_ms = is_short ? 1000 : 1;
    for (const Millis time : times) values.push_back(time.count() * per_ms);
    if (default_time) default_value = default_time->count() * per_ms;
    axis = log_axis(is_short ? "time (µs, log scale)" : "time (ms, log scale)", values, default_value);
  }

  double per_ms = 1;
  std::vector<double> values;
  std::optional<double> default_value;
  Axis axis;
};

Html histogram(std::string_view title, const Axis& across, std::string counted, std::span<const double> values,
               std::optional<double> marked, std::string_view mark) {
  std::vector<int> bins(std::clamp<std::size_t>(values.size(), 16, 40));
  const auto count = static_cast<double>(bins.size());
  for (const double value : values) {
    ++bins[std::min(bins.size() - 1, static_cast<std::size_t>(std::max(0.0, across.place(value) * count)))];
  }
  const Frame frame{across, {std::move(counted), Spacing::whole_numbers, 0, 1.1 * std::ranges::max(bins)}};
  const double width = (right_edge - left_edge) / count;
  Html marks;
  for (std::size_t i = 0; i < bins.size(); ++i) {
    if (bins[i] == 0) continue;
    const double height = std::max(1.5, bottom_edge - frame.y(bins[i]));
    marks += Html::of(R"(<rect class="after" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"/>)",
                      left_edge + width * static_cast<double>(i) + 1, bottom_edge - height, width - 2, height);
  }
  if (marked) {
    marks += Html::of(R"(<path class="mark" d="M{0:.1f} {1}V{2}"/><text class="label" x="{0:.1f}" y="{3}" )"
                      R"(text-anchor="middle">{4}</text>)",
                      frame.x(*marked), bottom_edge, top_edge, top_edge - 4, mark);
  }
  return frame.around(title, marks);
}

Html bar(std::string_view kind, double share, int y, int height) {
  return Html::of(R"(<rect class="{}" y="{}" width="{:.1f}" height="{}" rx="2"/>)", kind, y,
                  share > 0 ? std::clamp(share * bar_length, 1.5, bar_length) : 0, height);
}

Html bars(const Html& shapes, double width = bar_length) {
  return Html::of(R"(<svg class="bar" aria-hidden="true" width="{}" height="16">{}</svg>)", width, shapes);
}

}  // namespace

Html best_time_plot(std::span<const std::optional<Millis>> trials, std::optional<Millis> default_time) {
  std::vector<Millis> times;
  for (const auto& time : trials) {
    if (time) times.push_back(*time);
  }
  const ScaledTimes scaled{times, default_time};
  const Frame frame{{"trials", Spacing::whole_numbers, 0, static_cast<double>(trials.size())}, scaled.axis};
  // Of dots that would cover each other, one is drawn, so the plot's size has a bound.
  std::set<std::pair<long, long>> covered;
  std::string dots;
  std::string line;
  std::optional<Millis> best;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    if (!trials[i]) continue;
    const double x = frame.x(static_cast<double>(i + 1));
    const double y = frame.y(trials[i]->count() * scaled.per_ms);
    if (covered.emplace(std::lround(x / 4), std::lround(y / 4)).second) dots += fmt::format("M{:.1f} {:.1f}h0", x, y);
    if (best && *trials[i] >= *best) continue;
    line += best ? fmt::format("H{:.1f}V{:.1f}", x, y) : fmt::format("M{:.1f} {:.1f}", x, y);
    best = trials[i];
  }
  Html marks = Html::of(R"(<path class="dots" d="{}"/><path class="best" d="{}H{}"/>)", dots, line, right_edge);
  if (scaled.default_value) {
    const double y = frame.y(*scaled.default_value);
    marks += Html::of(R"(<path class="mark" d="M{0} {1:.1f}H{2}"/><text class="label" x="{2}" y="{3:.1f}" )"
                      R"(text-anchor="end">default</text>)",
                      left_edge, y, right_edge, y - 6);
  }
  return frame.around("Best time against trials", marks);
}

Html spread_plot(std::span<const Millis> times, std::optional<Millis> default_time) {
  const ScaledTimes scaled{times, default_time};
  return histogram("Spread of times", scaled.axis, "configs", scaled.values, scaled.default_value, "default");
}

Html speed_up_plot(std::span<const double> ratios) {
  return histogram("Spread of speed-ups", log_axis("speed-up (log scale)", ratios, 1), "problems", ratios, 1,
                   "no change");
}

Html share_bar(double share) { return bars(bar("track", 1, 4, 8) + bar("after", share, 4, 8)); }

Html paired_bars(double before, double after) { return bars(bar("before", before, 1, 6) + bar("after", after, 9, 6)); }

Html bar_legend(std::string_view before, std::string_view after) {
  const auto swatch = [](std::string_view kind) { return bars(bar(kind, 8 / bar_length, 4, 8), 12); };
  return Html::of("{}{} &nbsp;{}{}", swatch("before"), before, swatch("after"), after);
}

}  // namespace tunefarm::dashboard
