#include <cmath>

#include "common/domain/config_text.h"
#include "coordinator/dashboard/pages.h"
#include "coordinator/dashboard/plots.h"

namespace tunefarm::dashboard {
namespace {

constexpr std::int64_t campaigns_on_a_page = 10;
constexpr std::int64_t problems_on_a_page = 50;
constexpr std::size_t most_set_aside_shown = 5;

std::int64_t tried_by(const store::Progress& p) { return p.passed + p.rejected; }

std::string configs_tried(const store::Progress& p) {
  const bool is_bound = p.may_stop_early && !store::has_ended(p.state);
  const std::string of = p.planned ? fmt::format(" of {}{}", is_bound ? "at most " : "", grouped(*p.planned)) : "";
  std::string text = grouped(tried_by(p)) + of + " configs";
  if (p.budget) text += fmt::format("; {} of a budget of {}", format_duration(p.spent), format_duration(*p.budget));
  if (p.deadline) text += fmt::format("; {} of a deadline of {}", format_duration(p.age), format_duration(*p.deadline));
  return text;
}

Tile eta_of(const store::Progress& p, const std::map<CampaignId, Millis>& paces) {
  if (p.state != store::CampaignState::running) return {"ETA", dash()};
  if (const std::string awaited = p.awaited(); !awaited.empty()) return {"ETA", "waiting", "for " + awaited};
  if (p.planned == tried_by(p)) return {"ETA", "finals", "every config has been tried"};
  const auto pace = paces.find(p.id);
  const auto left = p.time_left(pace == paces.end() ? std::nullopt : std::optional{pace->second});
  if (!left) return {"ETA", "unknown", p.planned || p.budget ? "too few recent trials" : "the configs are not counted"};
  if (left->includes_finals) return {"ETA", format_duration(left->time), "at most, with finals"};
  return {"ETA", format_duration(left->time), p.may_stop_early ? "at most, then finals" : "then finals"};
}

Html set_aside_warnings(PageContext& context, CampaignId campaign) {
  const std::vector<store::SetAsideJob> jobs = store::set_aside_jobs(context.tx, campaign);
  if (jobs.empty()) return {};
  Html lines = Html::of("{} set aside, until {}.", counted(std::ssize(jobs), "job is", "jobs are"),
                        code(fmt::format("tunefarm retry {}", number_of(campaign))));
  for (const store::SetAsideJob& job : std::span{jobs}.first(std::min(jobs.size(), most_set_aside_shown))) {
    lines += note(fmt::format("{} for {}: {}", job.work, job.problem, shorten(trim(job.reason), 300)));
  }
  return warning(lines);
}

// A bare number is a size, and not the 64 of a target's x86-64.
std::vector<reading::Gain> filtered(PageContext& context, const std::vector<reading::Gain>& gains,
                                    const std::string& filter) {
  std::string numbers;
  for (const std::string_view word : words(filter)) {
    if (parse_number<std::uint64_t>(word)) numbers += fmt::format(" {}", word);
  }
  std::vector<reading::Gain> kept;
  std::ranges::copy_if(gains, std::back_inserter(kept), [&](const reading::Gain& gain) {
    const std::string problem = with_plain_values(gain.problem);
    return has_words(problem, numbers) &&
           has_words(fmt::format("{} {} {} {}", problem, context.target_name(gain.target),
                                 gain.after ? gain.after->solver : "", state_of(gain)),
                     filter);
  });
  return kept;
}

Html problem_list(PageContext& context, const http::Request& request, CampaignId campaign,
                  const std::vector<reading::Gain>& gains) {
  const std::string filter = request.parameter("filter");
  const std::vector<reading::Gain> matching =
      filter.empty() ? std::vector<reading::Gain>{} : filtered(context, gains, filter);
  const std::vector<reading::Gain>& listed = filter.empty() ? gains : matching;
  const Pager pager{request, std::ssize(listed), problems_on_a_page};
  const Html form =
      Html::of(R"(<form action="/campaign"><input type="hidden" name="id" value="{}">)"
               R"(<input type="search" name="filter" value="{}" aria-label="Filter" maxlength="500" )"
               R"(placeholder="Words of a problem, target, solver or state"><button>Filter</button></form>)",
               number_of(campaign), filter);
  const Html none = note(gains.empty() ? "It has no search." : "No problem matches.");
  return heading("Problems") + form +
         Html::of("<div>{}{}</div>",
                  listed.empty() ? none : gain_table(context, pager.of(listed), gains, campaign_sides()),
                  pager.links());
}

}  // namespace

Page overview_page(PageContext& context, const http::Request& request) {
  const Pager pager{request, reading::count_campaigns(context.tx), campaigns_on_a_page};
  const std::map<CampaignId, Millis> paces = reading::paces(context.tx);
  HtmlTable table{{numbers("No."),
                   {"Campaign"},
                   {"State"},
                   {"Progress"},
                   {"ETA"},
                   numbers("Problems"),
                   numbers("Searches done"),
                   numbers("Rejected"),
                   numbers("Workers' time")}};
  const std::vector<CampaignId> listed = reading::list_campaigns(context.tx, pager.slice());
  std::map<CampaignId, store::Progress> progress;
  for (const store::Progress& p : store::progress_of_each(context.tx, listed)) progress.emplace(p.id, p);
  for (const CampaignId id : listed) {
    const store::Progress& p = progress.at(id);
    const Tile eta = eta_of(p, paces);
    table.add_row(
        {grouped(number_of(id)),
         with_detail(context.link(id, Html::of(R"(<span class="key">{}</span>)", p.name)), date_of(p.submitted_at)),
         with_detail(state_badge(p.state), p.failure
                                               ? Html::of(R"(<span class="key">{}</span>)", shorten(*p.failure, 160))
                                               : Html{p.ended_at ? date_of(*p.ended_at) : ""}),
         with_detail(share_bar(p.share_done()), configs_tried(p)), with_detail(eta.value, eta.detail),
         grouped(p.problems),
         with_detail(fmt::format("{} of {}", grouped(p.searches_done), grouped(p.searches)),
                     p.searches_failed > 0 ? grouped(p.searches_failed) + " failed" : ""),
         p.rejected > 0 ? context.link(rejections_path({id}), grouped(p.rejected)) : "0", format_duration(p.spent)});
  }
  const Html list = table.html();
  return {"Campaigns",
          page_top({}, "Campaigns") + worker_tiles(context, reading::worker_activity(context.tx)) +
              (list.empty() ? note("There is none yet; " + code("tunefarm submit") + " adds one.") : list) +
              pager.links(),
          true};
}

Page campaign_page(PageContext& context, const http::Request& request) {
  const store::Progress p = requested_campaign(context, request);
  const bool is_live = !store::has_ended(p.state);
  Html body = page_top({context.link("/", "Campaigns")}, Html::of("{} {}", p.name, state_badge(p.state)));
  body += campaign_history(p);
  body += tiles({{"Progress", percent(std::floor(100 * p.share_done()) / 100), configs_tried(p)},
                 is_live ? eta_of(p, reading::paces(context.tx)) : Tile{"Workers' time", format_duration(p.spent)},
                 {"Searches done", fmt::format("{} of {}", grouped(p.searches_done), grouped(p.searches)),
                  p.searches_failed > 0 ? grouped(p.searches_failed) + " failed" : p.early_stops},
                 {"Rejected", grouped(p.rejected), context.link(rejections_path({p.id}), "by reason")}});
  body += set_aside_warnings(context, p.id) + pruning_note(p);
  if (p.compile_only) body += note("This campaign only compiles, so it has no times and no records.");
  std::vector<reading::Gain> gains = reading::campaign_gains(context.tx, p.id);
  sort_by_weighted_time(gains);
  body += interpreter_warning(context, gains);
  Millis weighted{};
  for (const TargetTotal& total : totals_by_target(gains)) {
    weighted += total.after + total.only_after_time;
    if (total.compared + total.only_after > 0) body += gain_summary(context, total, campaign_sides());
  }
  body += campaign_outlook(context, p, weighted);
  // In one element, so that the filter keeps its place in the page as parts come and go.
  return {p.name, Html::of("<div>{}</div>", body) + problem_list(context, request, p.id, gains), is_live};
}

}  // namespace tunefarm::dashboard
