#include "common/domain/config_text.h"
#include "coordinator/dashboard/pages.h"

namespace tunefarm::dashboard {
namespace {

constexpr std::size_t fastest_shown = 10;
constexpr std::int64_t rejections_on_a_page = 25;
constexpr std::size_t longest_listed_log = 600;

reading::ProblemOutcome outcome_around(const PageContext& context, SearchId search) {
  const std::optional<FinalsId> finals = reading::finals_of(context.tx, search);
  if (!finals) throw NotFound{"there is no search {}", number_of(search)};
  return reading::find_outcome(context.tx, *finals).value();
}

std::vector<Html> trail_to(const PageContext& context, const reading::ProblemOutcome& problem) {
  return {context.link("/", "Campaigns"), context.link(problem.campaign, problem.campaign_name),
          context.link(problem.finals, problem_key(problem.problem))};
}

Html search_tiles(const PageContext& context, const reading::SearchOutcome& search) {
  const auto& record = search.record;
  const std::optional<Millis> default_value = record ? record->default_time : std::nullopt;
  return tiles({{"Default", time_or_dash(default_value),
                 search.default_config ? config_code(search.params, *search.default_config) : "none is valid"},
                record ? Tile{"Record", kernel_time(record->time),
                              context.link(record->trial, config_code(search.params, record->config))}
                       : Tile{"Best so far", time_or_dash(search.best_so_far), "not confirmed by finals"},
                {"Speed-up", speed_up_or_dash(speed_up_of(search)), "in the finals, on one device"},
                {"Configs tried", grouped(search.passed + search.rejected),
                 fmt::format("{} rejected, in {}", grouped(search.rejected), format_duration(search.spent))}});
}

Html fastest_configs(const PageContext& context, const reading::SearchOutcome& search,
                     std::vector<reading::TriedConfig> tried) {
  std::erase_if(tried, [](const reading::TriedConfig& each) { return !each.time; });
  if (tried.empty()) return {};
  std::ranges::stable_sort(tried, {}, &reading::TriedConfig::time);
  tried.resize(std::min(tried.size(), fastest_shown));
  HtmlTable table{{numbers("Trial"), numbers("Time"), {"Config"}}};
  for (const auto& [trial, config, time] : tried) {
    Html cell = config_code(search.params, config);
    if (search.record && config == search.record->config) cell += " " + badge("record", Tone::good);
    if (config == search.default_config) cell += " " + badge("default", Tone::quiet);
    table.add_row({context.link(trial, std::to_string(number_of(trial))), time_or_dash(time), cell});
  }
  return heading("Fastest configs") + table.html() +
         note("A search's times may come from several devices, so they only nominate: the finals decide the record.");
}

Html rejection_list(const PageContext& context, const http::Request& request, const reading::RejectionScope& scope,
                    Fault fault) {
  std::int64_t total = 0;
  for (const reading::RejectionGroup& group : reading::rejection_groups(context.tx, scope)) {
    if (group.fault == fault) total += group.trials;
  }
  const Pager pager{request, total, rejections_on_a_page};
  Html cards;
  for (const reading::TrialDetails& trial :
       reading::trial_details(context.tx, reading::rejected_trials(context.tx, scope, fault, pager.slice()))) {
    cards += Html::of("<div class=\"card\"><h3>{} <small>config {} of {} for {}</small></h3>{}</div>\n",
                      context.link(trial.id, fmt::format("Trial {}", number_of(trial.id))),
                      config_code(trial.params, trial.config), context.link(trial.search, trial.solver),
                      problem_key(trial.problem), log_and_command(trial, longest_listed_log));
  }
  return cards + pager.links();
}

Html how_to_reproduce() {
  return note(Html::of("Give {} the {} or {} of this store.", code("reproduce"), code("--state"), code("--db")));
}

}  // namespace

Page problem_page(PageContext& context, const http::Request& request) {
  const FinalsId finals{positive_parameter(request, "id")};
  const std::optional<reading::ProblemOutcome> problem = reading::find_outcome(context.tx, finals);
  if (!problem) throw NotFound{"there is no problem {}", number_of(finals)};
  std::vector<Html> trail = trail_to(context, *problem);
  trail.pop_back();
  return {with_plain_values(problem->problem),
          page_top(trail, problem_key(problem->problem)) + interpreter_warning(context, *problem) +
              Html::of("<p>On {}, with a weight of {}.</p>", context.target_name(problem->target),
                       grouped(problem->weight)) +
              solver_ranking(context, *problem) +
              note("A solver is ranked once the finals have timed it on one device with the others. Its speed-up is "
                   "over its own default config, and a gain within the uncertainty counts as none."),
          problem->is_live};
}

Page search_page(PageContext& context, const http::Request& request) {
  const SearchId id{positive_parameter(request, "id")};
  const reading::ProblemOutcome problem = outcome_around(context, id);
  const reading::SearchOutcome& search = *std::ranges::find(problem.searches, id, &reading::SearchOutcome::id);
  const std::vector<reading::TriedConfig> tried = plotted_configs(context, id);
  Html body = page_top(trail_to(context, problem), Html::of("{} {} <small>on {}</small>", search.solver,
                                                            search_badge(search), context.target_name(problem.target)));
  if (search.failure) body += warning(Html::of("The search failed.<pre>{}</pre>", trim(*search.failure)));
  body += interpreter_warning(context, problem) + search_tiles(context, search) +
          search_outlook(context, problem, search) + search_plots(search, tried) +
          fastest_configs(context, search, tried);
  if (const Html cards = rejection_cards(context, {problem.campaign, id}); !cards.empty()) {
    body += heading("Rejections") + cards + how_to_reproduce();
  }
  return {search.solver, body, problem.is_live};
}

Page rejections_page(PageContext& context, const http::Request& request) {
  const store::Progress campaign = requested_campaign(context, request);
  reading::RejectionScope scope{campaign.id};
  std::vector<Html> trail{context.link("/", "Campaigns"), context.link(campaign.id, campaign.name)};
  if (request.query.contains("search")) {
    scope.search = SearchId{positive_parameter(request, "search")};
    trail.push_back(context.link(*scope.search, fmt::format("search {}", number_of(*scope.search))));
  }
  std::optional<Fault> fault;
  if (request.query.contains("status")) {
    fault = parse_enum<Fault>(request.parameter("status"));
    trail.push_back(context.link(rejections_path(scope), "Rejections"));
  }
  const Html cards = fault ? rejection_list(context, request, scope, *fault) : rejection_cards(context, scope);
  return {"Rejections",
          page_top(trail, fault ? "Rejections " + badge(name_of(*fault), Tone::bad) : "Rejections by reason") +
              pruning_note(campaign) + (cards.empty() ? note("The store has none.") : cards + how_to_reproduce())};
}

Page trial_page(PageContext& context, const http::Request& request) {
  const TrialId id{positive_parameter(request, "id")};
  const std::vector<reading::TrialDetails> found = reading::trial_details(context.tx, {id});
  if (found.empty()) throw NotFound{"there is no trial {}; it may have been pruned", number_of(id)};
  const reading::TrialDetails& trial = found.front();
  const reading::ProblemOutcome problem = outcome_around(context, trial.search);
  std::vector<Html> trail = trail_to(context, problem);
  trail.push_back(context.link(trial.search, trial.solver));
  const std::string title = fmt::format("Trial {}", number_of(id));
  Html body =
      page_top(trail, title + " " + (trial.fault ? badge(name_of(*trial.fault), Tone::bad) : badge("ok", Tone::good)));
  if (trial.is_void) body += warning("This trial is void, and counts for nothing.");
  HtmlTable table{{{"Config"}, {"Purpose"}, numbers("Time"), {"Target"}, {"Worker"}, {"Toolchain"}}};
  table.add_row({config_code(trial.params, trial.config), name_of(trial.purpose), time_or_dash(trial.time),
                 context.target_name(problem.target), trial.worker, trial.compiler});
  const Html samples =
      trial.time ? Html::of("<h3>Samples (ms)</h3><pre>{}</pre>", trial.samples_ms) : Html::of("<h3>Log</h3>");
  return {title, body + table.html() +
                     Html::of(R"(<div class="card">{}{}</div>)", samples, log_and_command(trial, trial.log.size())) +
                     how_to_reproduce()};
}

}  // namespace tunefarm::dashboard
