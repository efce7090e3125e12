#include <cmath>

#include "coordinator/dashboard/pages.h"
#include "coordinator/dashboard/plots.h"

namespace tunefarm::dashboard {
namespace {

constexpr std::int64_t campaigns_on_a_page = 10;
constexpr std::int64_t problems_on_a_page = 50;
constexpr std::size_t most_set_aside_shown = 5;

std::int64_t tried_by(const store::Progress& p) { return p.passed + p.rejected; }

// By configs where their number is known, and else by searches.
double share_done(const store::Progress& p) {
  if (p.state == store::CampaignState::done) return 1;
  if (p.planned > 0) return std::min(1.0, static_cast<double>(tried_by(p)) / static_cast<double>(*p.planned));
  return static_cast<double>(p.searches_done + p.searches_failed) /
         static_cast<double>(std::max<std::int64_t>(p.searches, 1));
}

std::string configs_tried(const store::Progress& p) {
  const bool is_bound = p.may_stop_early && !store::has_ended(p.state);
  const std::string of = p.planned ? fmt::format(" of {}{}", is_bound ? "at most " : "", grouped(*p.planned)) : "";
  return grouped(tried_by(p)) + of + " configs";
}

Tile eta_of(const store::Progress& p, const std::map<CampaignId, Millis>& paces) {
  if (p.state != store::CampaignState::running) return {"ETA", dash()};
  if (const std::string awaited = p.awaited(); !awaited.empty()) return {"ETA", "waiting", "for " + awaited};
  if (p.planned == tried_by(p)) return {"ETA", "finals", "every config has been tried"};
  const auto pace = paces.find(p.id);
  const auto left = time_to_go(p, pace == paces.end() ? std::nullopt : std::optional{pace->second});
  if (!left) return {"ETA", "unknown", p.planned ? "too few recent trials" : "the configs are not counted"};
  return {"ETA", format_duration(*left), p.may_stop_early ? "at most, then finals" : "then finals"};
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

// Every word must be in the problem's key, its target, its fastest solver or its state, in any case.
std::vector<reading::Gain> filtered(PageContext& context, const std::vector<reading::Gain>& gains,
                                    const std::string& filter) {
  const std::string lower = to_lower(filter);
  const std::vector<std::string_view> wanted = words(lower);
  std::vector<reading::Gain> kept;
  for (const reading::Gain& gain : gains) {
    const bool lacks_record = gain.state == store::FinalsState::done && !gain.after;
    const std::string text =
        to_lower(fmt::format("{} {} {} {}", gain.problem, context.target_name(gain.target),
                             gain.after ? gain.after->solver : "", lacks_record ? "no_record" : name_of(gain.state)));
    if (std::ranges::all_of(wanted, [&](std::string_view word) { return text.find(word) != std::string::npos; })) {
      kept.push_back(gain);
    }
  }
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
  return heading("Problems") + form +
         (listed.empty() ? note("No problem matches.")
                         : gain_table(context, pager.of(listed), gains, campaign_sides())) +
         pager.links();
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
    table.add_row({grouped(number_of(id)), context.link(id, Html::of(R"(<span class="key">{}</span>)", p.name)),
                   state_badge(p.state), with_detail(share_bar(share_done(p)), configs_tried(p)),
                   with_detail(eta.value, eta.detail), grouped(p.problems),
                   with_detail(fmt::format("{} of {}", grouped(p.searches_done), grouped(p.searches)),
                               p.searches_failed > 0 ? grouped(p.searches_failed) + " failed" : ""),
                   p.rejected > 0 ? context.link(rejections_path({id}), grouped(p.rejected)) : "0",
                   format_duration(p.spent)});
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
  body += tiles({{"Progress", percent(std::floor(100 * share_done(p)) / 100), configs_tried(p)},
                 is_live ? eta_of(p, reading::paces(context.tx)) : Tile{"Workers' time", format_duration(p.spent)},
                 {"Searches done", fmt::format("{} of {}", grouped(p.searches_done), grouped(p.searches)),
                  p.searches_failed > 0 ? grouped(p.searches_failed) + " failed" : p.early_stops},
                 {"Rejected", grouped(p.rejected), context.link(rejections_path({p.id}), "by reason")}});
  body += set_aside_warnings(context, p.id) + pruning_note(p);
  if (p.compile_only) body += note("This campaign only compiles, so it has no times and no records.");
  std::vector<reading::Gain> gains = reading::campaign_gains(context.tx, p.id);
  sort_by_weighted_time(gains);
  for (const TargetTotal& total : totals_by_target(gains)) {
    if (total.compared + total.only_after > 0) body += gain_summary(context, total, campaign_sides());
  }
  body += gains.empty() ? note("It has no search.") : problem_list(context, request, p.id, gains);
  return {p.name, body, is_live};
}

}  // namespace tunefarm::dashboard
