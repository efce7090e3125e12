#pragma once

#include <optional>
#include <span>

#include "common/base/time.h"
#include "coordinator/dashboard/html.h"

// Plots, as inline SVG that the stylesheet colours. Times and ratios must be positive; their axes are logarithmic.
namespace tunefarm::dashboard {

// A dot for each trial that has a time, and a line for the best so far. At least one must have a time.
Html best_time_plot(std::span<const std::optional<Millis>> trials, std::optional<Millis> default_time);

// Histograms. Neither list may be empty.
Html spread_plot(std::span<const Millis> times, std::optional<Millis> default_time);
Html speed_up_plot(std::span<const double> ratios);

// For a table's cell. Each share is of the full length.
Html share_bar(double share);
Html paired_bars(double before, double after);
// Tells which of the paired bars is which.
Html bar_legend(std::string_view before, std::string_view after);

}  // namespace tunefarm::dashboard
