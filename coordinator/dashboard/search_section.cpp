#include "coordinator/dashboard/plots.h"
#include "coordinator/dashboard/sections.h"

namespace tunefarm::dashboard {
namespace {

constexpr std::int64_t most_plotted = 100'000;
constexpr std::size_t most_values_shown = 8;

Html record_cell(const reading::SearchOutcome& search) {
  if (!search.record) return search.failure ? shorten(trim(*search.failure), 300) : dash();
  std::vector<std::string> remarks;
  if (search.record->config == search.default_config) remarks.emplace_back("the default");
  if (search.record->verification == Verification::none) remarks.emplace_back("unverified");
  if (search.record->verification == Verification::agreement) remarks.emplace_back("checked against other configs");
  if (const auto bytes = search.record->workspace_bytes; bytes > 0)
    remarks.push_back(grouped(bytes) + " B of workspace");
  return with_detail(config_code(search.params, search.record->config), join(remarks, "; "));
}

Html influence_table(const Influences& found) {
  HtmlTable table{{{"Which parameters matter"}, numbers("Share of the variance"), {"Median time for each value"}}};
  for (const auto& [params, share, values] : found.varied) {
    Html medians;
    for (const auto& [text, median] : std::span{values}.first(std::min(values.size(), most_values_shown))) {
      medians +=
          Html::of(R"(<span class="chip">{} <span class="note">→ {}</span></span>)", code(text), kernel_time(median));
    }
    if (values.size() > most_values_shown) medians += fmt::format("and {} slower", values.size() - most_values_shown);
    table.add_row({with_detail(code(join(params, ", ")), params.size() > 1 ? "always changed together" : ""),
                   share ? Html::of("{} &nbsp;{}", percent(*share), share_bar(*share))
                         : Html::of(R"(<span class="quiet">too few configs to tell</span>)"),
                   medians});
  }
  Html section = table.html();
  if (!found.fixed.empty()) {
    section += Html::of("<p>Never varied among the configs that passed, so their effect is unknown: {}</p>",
                        code(join(found.fixed, " ")));
  }
  if (found.varied.empty()) return section;
  return section +
         note("Each parameter is judged by itself, so shares overlap where the search changed several together.");
}

}  // namespace

Html search_badge(const reading::SearchOutcome& search) {
  if (search.state == store::SearchState::failed) return badge("failed", Tone::bad);
  if (search.state != store::SearchState::done) return badge(name_of(search.state), Tone::busy);
  if (search.stop == store::Stop::searched_whole) return badge("searched whole by MIOpen", Tone::good);
  return badge(search.stop.value_or(store::Stop::complete) == store::Stop::complete
                   ? "done"
                   : fmt::format("stopped: {}", name_of(*search.stop)),
               search.stop == store::Stop::broke_off ? Tone::warn : Tone::good);
}

Html solver_ranking(const PageContext& context, const reading::ProblemOutcome& problem) {
  Millis longest{};
  for (const reading::SearchOutcome& search : problem.searches) {
    if (const auto& r = search.record) longest = std::max({longest, r->time, r->default_time.value_or(Millis{})});
  }
  HtmlTable table{{numbers("Rank"),
                   {"Solver"},
                   {"Record"},
                   numbers("Default"),
                   numbers("Best"),
                   numbers("Speed-up"),
                   {bar_legend("default", "best")},
                   numbers("Passed"),
                   numbers("Rejected"),
                   {"Search"}}};
  for (std::int64_t rank = 1; const reading::SearchOutcome& search : problem.searches) {
    const auto& record = search.record;
    const std::optional<Millis> default_value = record ? record->default_time : std::nullopt;
    const Html unconfirmed = search.best_so_far ? with_detail(kernel_time(*search.best_so_far), "so far") : dash();
    table.add_row({record ? grouped(rank++) : dash(), context.link(search.id, search.solver), record_cell(search),
                   time_or_dash(default_value), record ? kernel_time(record->time) : unconfirmed,
                   speed_up_or_dash(speed_up_of(search)),
                   record ? paired_bars(default_value.value_or(Millis{}) / longest, record->time / longest) : Html{},
                   grouped(search.passed), grouped(search.rejected), search_badge(search)});
  }
  Html ranking = table.html();
  if (problem.why_no_solver) ranking += warning("No solver can run it: " + *problem.why_no_solver);
  if (!problem.over_workspace.empty()) ranking += note("Skipped for their workspace: " + problem.over_workspace);
  return ranking;
}

std::vector<reading::TriedConfig> plotted_configs(const PageContext& context, SearchId search) {
  return reading::tried_configs(context.tx, search, most_plotted);
}

Html search_plots(const reading::SearchOutcome& search, std::span<const reading::TriedConfig> tried) {
  std::vector<std::optional<Millis>> in_order;
  std::vector<Millis> times;
  // The search's own time for the default belongs with the dots; that of the finals was taken later.
  std::optional<Millis> default_value = search.record ? search.record->default_time : std::nullopt;
  for (const reading::TriedConfig& each : tried) {
    in_order.push_back(each.time);
    if (each.time) times.push_back(*each.time);
    if (each.time && each.config == search.default_config) default_value = each.time;
  }
  if (times.empty())
    return note("There is nothing to plot: no config of this search was timed, or its trials were pruned.");
  Html plots = Html::of(R"(<div class="plots">{}{}</div>)", best_time_plot(in_order, default_value),
                        spread_plot(times, default_value));
  if (search.stop != store::Stop::searched_whole) plots += influence_table(influences(search.params, tried));
  if (std::ssize(tried) == most_plotted)
    plots += note("Only the first " + grouped(most_plotted) + " trials are shown.");
  return plots;
}

}  // namespace tunefarm::dashboard
