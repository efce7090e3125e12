#include <cmath>
#include <numeric>

#include "coordinator/dashboard/sections.h"
#include "coordinator/store/reading/prospects.h"

namespace tunefarm::dashboard {
namespace {

constexpr std::chrono::hours planned_time{1};
constexpr std::size_t most_prospects_shown = 8;
constexpr double least_more_configs = 16;
// A smaller gain is within the noise of most finals.
constexpr double worthwhile_gain = 0.005;

std::string fine_percent(double share) { return share < 0.001 ? "under 0.1%" : fmt::format("{:.1f}%", 100 * share); }

std::string configs_counted(double count) {
  return count < 1e15 ? grouped(std::llround(count)) + (count == 1 ? " config" : " configs")
                      : fmt::format("{:.1e} configs", count);
}

std::string space_and_coverage(const reading::SearchOutcome& search) {
  const auto tried = static_cast<double>(search.passed + search.rejected);
  if (!search.space) return fmt::format("It has tried {}, of a space whose size is not known.", configs_counted(tried));
  const auto [size, is_counted] = *search.space;
  return fmt::format("Its space has {}{}, of which it has tried {}{}.", is_counted ? "" : "at most ",
                     configs_counted(size), grouped(search.passed + search.rejected),
                     is_counted && size > 0 ? fmt::format(" ({})", fine_percent(std::min(1.0, tried / size))) : "");
}

std::string why_stopped(const reading::SearchOutcome& search, const CampaignSettings& settings, bool has_untried) {
  using enum store::Stop;
  if (search.state == store::SearchState::failed) return "It failed.";
  if (settings.find_only || settings.compares) return "Its campaign times only given configs, and searches for none.";
  if (search.state == store::SearchState::open) return "It has not stopped.";
  const auto limit = [](const char* name, std::optional<Millis> time) {
    return fmt::format("It stopped at the campaign's {} of {}.", name, format_duration(time.value_or(Millis{})));
  };
  switch (search.stop.value_or(complete)) {
    case max_time: return limit("max_time", settings.max_time);
    case budget: return limit("budget", settings.budget);
    case deadline: return limit("deadline", settings.deadline);
    case converged: return "It stopped because configs had long brought no gain.";
    case behind: return "It stopped because another solver was far ahead.";
    case broke_off: return "MIOpen was searching it whole, and broke off.";
    case searched_whole: return "MIOpen searched it whole, so only its winner is known.";
    case complete: break;
  }
  if (settings.max_configs && (has_untried || settings.compile_only))
    return fmt::format("It stopped at the campaign's max_configs of {}.", grouped(*settings.max_configs));
  return "It stopped because no config was left, so more budget would gain nothing.";
}

struct Continuation {
  std::optional<std::string> problem;
  std::optional<Millis> budget;
  std::int64_t max_configs = 0;
  bool no_stop_early = false;

  void add(const reading::SearchProspect& search, const Extension& extension) {
    max_configs = std::max<std::int64_t>(max_configs, search.prospect.stats.tried + std::llround(extension.configs));
    no_stop_early = no_stop_early || search.stopped_early;
  }
};

Html how_to_continue(const PageContext& context, CampaignId campaign, const Continuation& wanted) {
  std::string options;
  std::string keys;
  const auto add = [&](const std::string& option, const std::string& key) {
    options += " " + option, keys += ", " + key;
  };
  if (wanted.problem) add("--problem " + shell_quoted(*wanted.problem), "only this problem");
  if (wanted.budget) {
    const double minutes = std::ceil(*wanted.budget / std::chrono::minutes{1});
    add(fmt::format("--budget {}m", minutes), fmt::format("budget = \"{}m\"", minutes));
  }
  add(fmt::format("--max-configs {}", wanted.max_configs), fmt::format("max_configs = {}", wanted.max_configs));
  if (wanted.no_stop_early) add("--no-stop-early", "stop_early off");
  // A report is passed around, and a command names its user's folders.
  const auto command = context.medium() == Medium::served ? reading::command_of(context.tx, campaign) : std::nullopt;
  if (!command)
    return note(fmt::format("To go on, tune it again with {}. The stored trials are reused.", keys.substr(2)));
  return note("This goes on, and reuses the stored trials:") + command_block(*command + options);
}

Html what_gains_mean() {
  return note(
      "An expected gain is the mean of recorded searches at the same stage: most gain nothing, and a few gain much.");
}

}  // namespace

Html search_outlook(const PageContext& context, const reading::ProblemOutcome& problem,
                    const reading::SearchOutcome& search) {
  const std::vector<reading::SearchProspect> all = reading::prospects(context.tx, problem.campaign, problem.finals);
  const auto own = std::ranges::find(all, search.id, &reading::SearchProspect::search);
  Html body = Html::of("<p>{} {}</p>", space_and_coverage(search),
                       why_stopped(search, store::get_settings(context.tx, problem.campaign), own != all.end()));
  if (own != all.end()) {
    const auto& [stats, untried, weight, problem_best] = own->prospect;
    const Extension more = extend_by(own->prospect, std::max(least_more_configs, static_cast<double>(stats.tried)));
    const double behind = 1 - problem_best / stats.best.value();
    body += Html::of(
        "<p><b>Another {} would take about {}, for an expected gain of {}.</b>{}</p>", configs_counted(more.configs),
        format_duration(more.cost), fine_percent(more.gain),
        behind > 0 ? fmt::format(" It must gain {} to overtake the fastest solver.", fine_percent(behind)) : "");
    Continuation wanted{.problem = problem.problem};
    wanted.add(*own, more);
    if (!problem.is_live) body += how_to_continue(context, problem.campaign, wanted);
    body += what_gains_mean();
  }
  return Html::of(R"(<div class="card"><h3>Is it worth going on?</h3>{}</div>)", body);
}

Html campaign_outlook(PageContext& context, const store::Progress& progress, Millis weighted) {
  const std::vector<reading::SearchProspect> searches = reading::prospects(context.tx, progress.id);
  const Html title = heading("Where the next hour is best spent");
  if (searches.empty()) {
    const bool has_searched = store::has_ended(progress.state) && progress.passed > 0 && !progress.compile_only;
    return has_searched ? title + note("No search has a config left to try.") : Html{};
  }
  std::vector<Prospect> prospects;
  for (const reading::SearchProspect& each : searches) prospects.push_back(each.prospect);
  const std::vector<Extension> extensions = divide_time(prospects, planned_time);
  std::vector<std::size_t> order(searches.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t i) { return extensions[i].configs == 0; });
  if (order.empty()) return title + note("No search can try another config in an hour.");
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return extensions[i].saving; });

  Extension total;
  Continuation wanted;
  HtmlTable table{{{"Search"},
                   numbers("Tried"),
                   numbers("More configs"),
                   numbers("Workers' time"),
                   numbers("Expected gain"),
                   numbers("Weighted time saved")}};
  for (std::size_t shown = 0; const std::size_t i : order) {
    const auto& [id, target, problem, solver, stopped_early, prospect] = searches[i];
    const auto& [configs, cost, gain, saving] = extensions[i];
    total.cost += cost, total.saving += saving;
    wanted.add(searches[i], extensions[i]);
    if (shown++ >= most_prospects_shown) continue;
    table.add_row({with_detail(context.link(id, Html::of(R"(<span class="key">{}</span>)", problem)),
                               fmt::format("{} on {}", solver, context.target_name(target))),
                   grouped(prospect.stats.tried), grouped(std::llround(configs)), format_duration(cost),
                   fine_percent(gain), kernel_time(saving)});
  }
  wanted.budget = total.cost;
  std::string verdict =
      fmt::format("Another {} of workers' time, over {}, is expected to save {}", format_duration(total.cost),
                  counted(std::ssize(order), "search", "searches"), kernel_time(total.saving));
  // Until every problem has its record, the whole is not known.
  const bool has_whole = store::has_ended(progress.state) && weighted > Millis{0};
  verdict += has_whole
                 ? fmt::format(", which is {} of the weighted kernel time.", fine_percent(total.saving / weighted))
                 : " of weighted kernel time.";
  if (has_whole && total.saving / weighted < worthwhile_gain) verdict += " More tuning is unlikely to pay.";
  return title + Html::of("<p><b>{}</b></p>", verdict) + table.html() +
         (store::has_ended(progress.state) ? how_to_continue(context, progress.id, wanted) : Html{}) +
         what_gains_mean();
}

}  // namespace tunefarm::dashboard
