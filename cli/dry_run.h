#pragma once

#include "cli/options.h"
#include "client/forecast.h"

namespace tunefarm {

// What --dry-run prints.
void print_forecast(const Campaign& campaign, const client::Forecast& forecast, const FormatOptions& format);

}  // namespace tunefarm
