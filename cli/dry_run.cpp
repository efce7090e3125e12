#include "cli/dry_run.h"

#include "common/base/text.h"

namespace tunefarm {
namespace {

std::string basis_of(const client::Forecast& forecast) {
  const std::array<std::pair<std::int64_t, std::string>, 3> bases{
      {{forecast.searches_with_history, "the store's history"},
       {forecast.searches_with_pilot, "trying a few configs"},
       {forecast.searches - forecast.searches_with_history - forecast.searches_with_pilot,
        fmt::format("an assumed {:g} s for each config", client::assumed_config_cost.count() / 1000)}}};
  std::vector<std::string> parts;
  for (const auto& [searches, basis] : bases) {
    if (searches == forecast.searches) return basis;
    if (searches > 0) parts.push_back(fmt::format("{} ({})", basis, counted(searches, "search", "searches")));
  }
  return join(parts, " and ");
}

}  // namespace

void print_forecast(const Campaign& campaign, const client::Forecast& forecast, const FormatOptions& format) {
  const std::string targets = join(forecast.targets, "; ");
  const std::string why_fewer = join(std::vector(forecast.why_fewer.begin(), forecast.why_fewer.end()), "; ");
  if (format.for_people()) {
    const std::int64_t unsolved = forecast.problems_without_solver;
    fmt::print("targets      {}\nproblems     {}{}\nsearches     {}\n", targets, campaign.problems.size(),
               unsolved > 0 ? fmt::format(" ({} with no solver on a target)", unsolved) : "", forecast.searches);
    fmt::print("configs      {}\n", why_fewer.empty() ? std::to_string(forecast.configs)
                                                      : fmt::format("at most {} ({})", forecast.configs, why_fewer));
    fmt::print("device time  {} {}, from {}\n", why_fewer.empty() ? "about" : "up to about",
               format_duration(forecast.time), basis_of(forecast));
    return;
  }
  Table table{{"name", "targets", "problems", "problems_without_solver", "searches", "configs", "upper_bound_because",
               "device_seconds", "searches_with_history", "basis"}};
  table.add_row({campaign.name, targets, std::ssize(campaign.problems), forecast.problems_without_solver,
                 forecast.searches, forecast.configs, why_fewer.empty() ? Cell{} : Cell{why_fewer},
                 forecast.time.count() / 1000, forecast.searches_with_history, basis_of(forecast)});
  format.print(table);
}

}  // namespace tunefarm
