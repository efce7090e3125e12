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
  if (!search.space) return fmt::format("It has tried {}.", configs_counted(tried));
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
  bool needs_budget = false;
  Millis cost{};
  Millis longest{};  // Of one search.
  std::int64_t max_configs = 0;
  bool no_stop_early = false;

  void add(const reading::SearchProspect& search, const Extension& extension) {
    max_configs = std::max<std::int64_t>(max_configs, search.prospect.stats.tried + std::llround(extension.configs));
    cost += extension.cost;
    longest = std::max(longest, extension.cost);
    no_stop_early = no_stop_early || search.stopped_early;
  }
};

Html how_to_continue(const PageContext& context, CampaignId campaign, const Continuation& wanted) {
  std::string options;
  std::string keys;
  const auto add = [&](const std::string& option, const std::string& key) {
    options += " " + option, keys += ", " + key;
  };
  const auto add_time = [&](const char* option, const char* key, Millis time) {
    const double minutes = std::max(1.0, std::ceil(time / std::chrono::minutes{1}));
    add(fmt::format("{} {}m", option, minutes), fmt::format("{}=\"{}m\"", key, minutes));
  };
  add(fmt::format("--max-configs {}", wanted.max_configs), fmt::format("max_configs={}", wanted.max_configs));
  // A campaign's file may have limits, which must give way.
  const CampaignSettings settings = store::get_settings(context.tx, campaign);
  const Millis ample = 2 * wanted.cost;
  if (wanted.needs_budget || settings.budget) add_time("--budget", "budget", wanted.needs_budget ? wanted.cost : ample);
  if (settings.max_time) add_time("--max-time", "max_time", 2 * wanted.longest);
  if (settings.deadline) add_time("--deadline", "deadline", std::max(ample, *settings.deadline));
  if (wanted.no_stop_early) add("--no-stop-early", "stop_early off");
  // A report is passed around, and a command names its user's folders.
  const auto [command, problem_options] =
      context.medium() == Medium::served ? reading::repetition_of(context.tx, campaign) : Repetition{};
  if (command.empty()) {
    return note(fmt::format("To go on, tune {} again with {}. The stored trials are reused.",
                            wanted.problem ? "this problem" : "it", keys.substr(2)));
  }
  return note("This goes on, and reuses the stored trials:") +
         command_block(command + (wanted.problem ? " --problem " + shell_quoted(*wanted.problem) : problem_options) +
                       options);
}

Html continued_by(const PageContext& context, CampaignId later) {
  return context.link(later, fmt::format("Campaign {}", number_of(later)));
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
  if (own != all.end() && own->continued_by) {
    body += Html::of("<p><b>{} has gone on with it.</b></p>", continued_by(context, *own->continued_by));
  } else if (own != all.end()) {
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
  std::vector<reading::SearchProspect> searches = reading::prospects(context.tx, progress.id);
  Html title = heading("Where the next hour is best spent");
  std::optional<CampaignId> latest;
  for (const reading::SearchProspect& each : searches) latest = std::max(latest, each.continued_by);
  if (latest) {
    std::erase_if(searches, [](const reading::SearchProspect& each) { return each.continued_by.has_value(); });
    title += note(continued_by(context, *latest) + " has gone on with searches of this one, which are left out here.");
    if (searches.empty()) return title;
  }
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

  Millis saved{};
  Continuation wanted{.needs_budget = true};
  HtmlTable table{{{"Search"},
                   numbers("Tried"),
                   numbers("More configs"),
                   numbers("Workers' time"),
                   numbers("Expected gain"),
                   numbers("Weighted time saved")}};
  for (std::size_t shown = 0; const std::size_t i : order) {
    const auto& [id, target, problem, solver, stopped_early, later, prospect] = searches[i];
    const auto& [configs, cost, gain, saving] = extensions[i];
    saved += saving;
    wanted.add(searches[i], extensions[i]);
    if (shown++ >= most_prospects_shown) continue;
    table.add_row({with_detail(context.link(id, problem_key(problem)),
                               fmt::format("{} on {}", solver, context.target_name(target))),
                   grouped(prospect.stats.tried), grouped(std::llround(configs)), format_duration(cost),
                   fine_percent(gain), kernel_time(saving)});
  }
  std::string verdict =
      fmt::format("Another {} of workers' time, over {}, is expected to save {}", format_duration(wanted.cost),
                  counted(std::ssize(order), "search", "searches"), kernel_time(saved));
  // Until every problem has its record, the whole is not known.
  const bool has_whole = store::has_ended(progress.state) && weighted > Millis{0};
  verdict += has_whole ? fmt::format(", which is {} of the weighted kernel time.", fine_percent(saved / weighted))
                       : " of weighted kernel time.";
  if (has_whole && saved / weighted < worthwhile_gain) verdict += " More tuning is unlikely to pay.";
  return title + Html::of("<p><b>{}</b></p>", verdict) + table.html() +
         (store::has_ended(progress.state) ? how_to_continue(context, progress.id, wanted) : Html{}) +
         what_gains_mean();
}

}  // namespace tunefarm::dashboard
