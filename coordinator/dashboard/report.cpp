#include "coordinator/dashboard/report.h"

#include "coordinator/dashboard/plots.h"
#include "coordinator/dashboard/sections.h"
#include "coordinator/store/releases.h"

namespace tunefarm::dashboard {
namespace {

// For each target.
constexpr std::size_t most_listed = 200;
constexpr std::size_t most_detailed = 8;
// A histogram of fewer says less than their rows.
constexpr std::size_t fewest_in_histogram = 10;

Html details_of(const PageContext& context, const reading::Gain& gain) {
  const SearchId id = gain.after->search.value();
  const auto problem = reading::find_outcome(context.tx, reading::finals_of(context.tx, id).value()).value();
  const reading::SearchOutcome& search = *std::ranges::find(problem.searches, id, &reading::SearchOutcome::id);
  const Html origin = gain.finals ? Html{} : note("As tuned by the campaign " + problem.campaign_name + ".");
  return heading(problem_key(gain.problem)) + origin + solver_ranking(context, problem) +
         Html::of("<h3>The search of {}</h3>", search.solver) + search_plots(search, plotted_configs(context, id));
}

// `gains` are of one target, the heaviest first.
Html problems_on(PageContext& context, const TargetTotal& total, std::span<const reading::Gain> gains,
                 const Sides& sides) {
  Html body = heading("Problems on " + context.target_name(total.target));
  if (total.speed_ups.size() >= fewest_in_histogram) body += speed_up_plot(total.speed_ups);
  body += gain_table(context, gains.first(std::min(gains.size(), most_listed)), gains, sides);
  if (gains.size() > most_listed) {
    body += note(fmt::format("These are the {} of {} problems that take the most time. The sums are over all.",
                             most_listed, grouped(std::ssize(gains))));
  }
  for (std::size_t detailed = 0; const reading::Gain& gain : gains) {
    if (!gain.after || !gain.after->search) continue;
    if (detailed++ == most_detailed) {
      return body + note(fmt::format("Searches are shown for the {} problems that take the most time.", most_detailed));
    }
    body += details_of(context, gain);
  }
  return body;
}

Html slower_problems(PageContext& context, std::span<const reading::Gain> gains, const Sides& sides) {
  const std::vector<reading::Gain> slower = slower_ones(gains);
  if (slower.empty()) return heading("Slower in " + sides.after) + note("No problem got slower.");
  return heading(
             fmt::format("Slower in {}: {}, the worst first", sides.after, counted(std::ssize(slower), "problem"))) +
         gain_table(context, slower, gains, sides);
}

// Every target's gain comes before any detail.
Html gains_in_full(PageContext& context, std::vector<reading::Gain> gains, const Sides& sides, const Html& caveat) {
  sort_by_weighted_time(gains);
  const std::vector<TargetTotal> totals = totals_by_target(gains);
  Html body = totals.empty() ? warning("Nothing was timed, so the gain is unknown.") : Html{};
  for (const TargetTotal& total : totals) body += gain_summary(context, total, sides);
  body += interpreter_warning(context, gains) + caveat;
  if (sides.shows_both_configs && !totals.empty()) body += slower_problems(context, gains, sides);
  for (const TargetTotal& total : totals) {
    const auto own = std::ranges::equal_range(gains, total.target, {}, &reading::Gain::target);
    body += problems_on(context, total, {own.begin(), own.end()}, sides);
  }
  return body;
}

std::string report_document(const PageContext& context, const std::string& title, const Html& beside_title,
                            const Html& body) {
  const Html policy = Html::of(R"(<meta http-equiv="Content-Security-Policy" )"
                               R"(content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">)");
  return document(title, policy + inline_stylesheet(),
                  Html::of(R"(<header><nav><b>tunefarm report</b><span id="stamp">{}</span></nav></header>)"
                           "<main><h1>{} {}</h1>\n{}</main>",
                           reading::time_now(context.tx), title, beside_title, body));
}

}  // namespace

std::string campaign_report(sql::Transaction& tx, CampaignId campaign) {
  PageContext context{tx, Medium::file};
  const store::Progress p = store::get_progress(tx, campaign);
  Html caveat =
      note(fmt::format("Campaign {}: {} of {} searches done, {} failed; {} configs passed, {} rejected; {} of "
                       "workers' time.",
                       number_of(campaign), grouped(p.searches_done), grouped(p.searches), grouped(p.searches_failed),
                       grouped(p.passed), grouped(p.rejected), format_duration(p.spent)));
  if (!store::has_ended(p.state)) caveat += warning("The campaign has not ended, so these figures will change.");
  std::vector<reading::Gain> gains = reading::campaign_gains(tx, campaign);
  Millis weighted{};
  for (const TargetTotal& total : totals_by_target(gains)) weighted += total.after + total.only_after_time;
  caveat += campaign_history(p) + pruning_note(p) + campaign_outlook(context, p, weighted);
  Html body = gains_in_full(context, std::move(gains), campaign_sides(), caveat);
  if (const Html cards = rejection_cards(context, {campaign}); !cards.empty()) body += heading("Rejections") + cards;
  return report_document(context, p.name, state_badge(p.state), body);
}

std::string release_report(sql::Transaction& tx, const std::string& before, const std::string& after,
                           store::Only workload) {
  PageContext context{tx, Medium::file};
  const auto old_release = store::find_release(tx, before);
  const auto new_release = store::find_release(tx, after);
  const Sides sides{.before = before,
                    .after = after,
                    .no_before = fmt::format("no time in {} from the same target and timing mode", before),
                    .no_after = "no time in " + after,
                    .shows_both_configs = true};
  Html caveat =
      note(Html::of("The two releases' times come from different runs, and perhaps different devices of the "
                    "target, which the uncertainties leave out. {} times both on one device.",
                    code("tunefarm compare")));
  if (workload) {
    const store::Progress p = store::get_progress(tx, *workload);
    caveat +=
        note(fmt::format("Problems and weights are those of the campaign {}, which has {}. One that neither release "
                         "has a time for is not listed.",
                         p.name, counted(p.problems, "problem")));
  } else {
    caveat += note("A problem has the weight that a campaign last gave it, or else 1.");
  }
  return report_document(
      context, fmt::format("Release {} against {}", after, before), {},
      gains_in_full(context, reading::release_gains(tx, old_release, new_release, workload), sides, caveat));
}

}  // namespace tunefarm::dashboard
