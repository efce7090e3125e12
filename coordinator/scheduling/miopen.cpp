#include "coordinator/scheduling/miopen.h"

#include <set>

#include "coordinator/scheduling/lifecycle.h"
#include "coordinator/scheduling/validation.h"
#include "coordinator/store/budgets.h"
#include "coordinator/store/miopen.h"
#include "coordinator/store/rechecks.h"
#include "coordinator/store/trials.h"
#include "miopen/logs/commands.h"
#include "spec/kinds/miopen/kind.h"
#include "spec/problem/conv_keys.h"

namespace tunefarm {
namespace {

// A default that is this many times slower than another solver's is not worth hours of search.
constexpr double hopeless_default = 8;
// However small its share of a budget, a search that starts gets time for a few configs.
constexpr Millis shortest_search = std::chrono::seconds{10};

store::SurveyOutcome select_offers(sql::Transaction& tx, const std::vector<MiopenOffer>& offers,
                                   const MiopenChoice& choice, const CampaignSettings& settings) {
  store::SurveyOutcome outcome;
  std::optional<Millis> best;
  for (const MiopenOffer& offer : offers) {
    if (!is_chosen(choice, offer)) continue;
    if (offer.workspace_bytes > settings.max_workspace.value_or(INT64_MAX)) {
      outcome.obstacles.push_back(
          fmt::format("{}: it needs {} bytes of workspace", offer.solver, offer.workspace_bytes));
      outcome.over_workspace.push_back(offer.solver);
      continue;
    }
    store::SurveyedSearch& search = outcome.searches.emplace_back(
        store::put_solver(tx, *miopen_solver(offer.solver, offer.algorithm)), offer.default_config, offer.time);
    if (settings.find_only || (offer.configs && offer.configs->empty())) {
      search.stop = store::Stop::complete;
    } else if (offer.configs) {
      search.configs = *offer.configs;
      search.planned = std::min(std::ssize(search.configs), settings.max_configs.value_or(INT64_MAX));
    } else {
      search.planned = 2;  // The default, and what MIOpen finds.
    }
    if (offer.time) best = std::min(*offer.time, best.value_or(*offer.time));
  }
  for (store::SurveyedSearch& search : outcome.searches) {
    if (settings.stop_early && !search.stop && best && search.default_time > hopeless_default * *best) {
      search = {search.solver, search.default_config, search.default_time, store::Stop::behind};
    }
  }
  if (outcome.obstacles.empty()) outcome.obstacles.emplace_back("none of MIOpen's solvers that were chosen applies");
  return outcome;
}

// Adds each problem's finals, and queues its survey unless nothing can run it.
void plan_surveys(const Context& context, const store::Unplanned& batch) {
  static const auto placeholder = miopen_solver("MIOpen", miopen_algorithms[0]);
  sql::Transaction& tx = context.tx;
  for (const auto& [problem, key] : batch.problems) {
    if (const std::optional<std::string> obstacle = miopen_obstacle(key)) {
      store::add_finals(tx, batch, {.problem = problem, .obstacles = {*obstacle}});
      continue;
    }
    const store::NewSearch survey{.solver = store::put_solver(tx, *placeholder), .state = store::SearchState::draining};
    const FinalsId finals = store::add_finals(tx, batch, {.problem = problem, .searches = {survey}});
    store::queue_job(tx, finals, message::JobKind::survey, {{store::searches_of(tx, finals).at(0).id, ""}});
  }
}

// Sets the search's time aside, so that the listed searches do not spend it too.
MiopenLimits allot(const Context& context, const ActiveSearch& search, JobId job) {
  const MiopenLimits limits = miopen_limits(context, search);
  if (limits.time) store::allow_time(context.tx, job, *limits.time);
  return limits;
}

void add_question(const Context& context, message::Job& job) {
  if (job.kind != message::JobKind::survey) return;
  const ActiveSearch& search = context.search(job.shards.front().search);
  if (job.shards.front().configs.front() == library_search) {
    job.question = MiopenSearch{search.instance.solver().id, allot(context, search, job.lease.job)};
    return;
  }
  MiopenChoice choice = store::find_miopen_choice(context.tx, search.facts.campaign).value();
  job.question = MiopenSurvey{std::move(choice.solvers), choice.dynamic_only, !search.settings.find_only};
}

// They are measured like any other configs, and the default with them, in case what MIOpen found is rejected.
void queue_findings(sql::Transaction& tx, const store::Search& search, std::vector<std::string> configs) {
  if (std::ranges::count(configs, search.default_config) == 0)
    configs.insert(configs.begin(), search.default_config.value());
  store::queue_in_batches(tx, search.finals, search.id, message::JobKind::benchmark, configs);
}

void take_search(const Context& context, const store::Worker& worker, const store::Job& job,
                 const message::Survey& survey) {
  sql::Transaction& tx = context.tx;
  const ActiveSearch& search = context.search(job);
  const store::Search facts = search.facts;
  if (const std::optional<Rejection>& failure = survey.answer.failure) {
    const message::Trial trial{.search = facts.id, .config = std::string{library_search}, .outcome = *failure};
    store::add_trials(tx, job, worker, search.settings, 0, {trial}, [&](SearchId) { return worker.toolchain_id; });
    store::mark_broken_off(tx, facts.id);
  }
  store::add_progress(tx, facts.id, {.rejected = survey.answer.failure ? 1 : 0, .spent = survey.spent});
  queue_findings(tx, facts, survey.answer.found ? std::vector{*survey.answer.found} : std::vector<std::string>{});
  context.cache.forget(facts.id);
}

void take_offers(const Context& context, const store::Job& job, const std::vector<MiopenOffer>& offers) {
  sql::Transaction& tx = context.tx;
  const store::Search facts = store::get_search(tx, job.candidates.front().search);
  const store::SurveyOutcome outcome = select_offers(tx, offers, store::find_miopen_choice(tx, facts.campaign).value(),
                                                     store::get_settings(tx, facts.campaign));
  store::end_survey(tx, facts, outcome);
  context.cache.forget(facts.id);
  if (outcome.searches.empty()) return;
  for (const store::DueRecord& due : store::records_due(tx, job.finals)) {
    if (std::ranges::count(outcome.searches, due.solver.id, &store::SurveyedSearch::solver) > 0) {
      store::add_recheck(tx, job.finals, due, std::nullopt);
    }
  }
  advance_finals(context, job.finals);
}

bool is_config_list(const std::vector<std::string>& configs) {
  return configs.size() <= most_listed_configs && std::ranges::all_of(configs, is_miopen_config) &&
         std::ranges::count(configs, "") == 0 && std::set(configs.begin(), configs.end()).size() == configs.size();
}

bool has_miopen_choice(const Context& context, CampaignId campaign) {
  return store::find_miopen_choice(context.tx, campaign).has_value();
}

}  // namespace

const Provider miopen_provider{has_miopen_choice, plan_surveys, add_question};

std::optional<std::string> miopen_obstacle(const std::string& key) {
  const Problem problem = Problem::from_key(key);
  if (problem.primitive != conv_name) return "of MIOpen's solvers, only those of convolutions are tuned";
  if (can_check_for_miopen(problem)) return std::nullopt;
  const ConvProblem conv = from_find_key(key);
  if (conv.x.type == ConvType::i8 && conv.direction != Direction::forward) return "MIOpen computes int8 only forward";
  try {
    std::ignore = write_conv_command(conv);
    return std::nullopt;
  } catch (const InputError& error) {
    return error.what();
  }
}

bool is_chosen(const MiopenChoice& choice, const MiopenOffer& offer) {
  const auto admits = [](const std::vector<std::string>& list, const std::string& item) {
    return list.empty() || std::ranges::count(list, item) > 0;
  };
  return admits(choice.solvers, offer.solver) && admits(choice.algorithms, offer.algorithm) &&
         std::ranges::count(choice.skip_algorithms, offer.algorithm) == 0;
}

std::optional<std::string> flaw_in_answer(const MiopenAnswer& answer) {
  if (!is_miopen_config(answer.found.value_or(""))) return "the search found a config that no perf-db can hold";
  if (answer.failure && answer.failure->log.size() > 3 * longest_log) return "the search's log is too long";
  const std::vector<MiopenOffer>& offers = answer.offers;
  constexpr std::size_t most_offers = 1000;
  if (offers.size() > most_offers) return "the survey has too many solvers";
  std::set<std::string> seen;
  for (const MiopenOffer& offer : offers) {
    try {
      std::ignore = miopen_solver(offer.solver, offer.algorithm);
    } catch (const InputError& error) {
      return error.what();
    }
    if (!seen.insert(offer.solver).second || !is_miopen_config(offer.default_config) || offer.workspace_bytes < 0 ||
        (offer.time && !is_measurement(*offer.time)) || (offer.configs && !is_config_list(*offer.configs))) {
      return fmt::format("the survey has {} twice, or with an impossible config, time or workspace", offer.solver);
    }
  }
  return std::nullopt;
}

void leave_search_to_miopen(const Context& context, const ActiveSearch& search, ToolchainId toolchain) {
  sql::Transaction& tx = context.tx;
  const store::Search facts = search.facts;
  if (store::budget_share(tx, facts.id).value_or(shortest_search) <= Millis{0}) {
    store::drain_search(tx, facts.id, 0, store::Stop::budget);
  } else {
    store::drain_search(tx, facts.id, 2, store::Stop::searched_whole);
    std::vector<std::string> found = store::earlier_findings(tx, facts.id, search.equivalents, toolchain);
    if (found.empty()) {
      const store::Candidate whole{facts.id, std::string{library_search}};
      allot(context, search, store::queue_job(tx, facts.finals, message::JobKind::survey, {whole}));
    } else {
      queue_findings(tx, facts, std::move(found));
    }
  }
  advance_finals(context, facts.finals);
}

void take_survey(const Context& context, const store::Worker& worker, const store::Job& job,
                 const message::Survey& survey) {
  store::add_spent_time(context.tx, context.search(job).facts.campaign, survey.spent);
  if (job.has_library_search()) return take_search(context, worker, job, survey);
  take_offers(context, job, survey.answer.offers);
}

MiopenLimits miopen_limits(const Context& context, const ActiveSearch& search) {
  MiopenLimits limits{search.settings.max_configs, search.settings.max_time};
  if (const std::optional<Millis> share = store::budget_share(context.tx, search.facts.id)) {
    const Millis allowed = std::max(*share, shortest_search);
    limits.time = std::min(allowed, limits.time.value_or(allowed));
  }
  return limits;
}

}  // namespace tunefarm
