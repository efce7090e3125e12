#include "coordinator/scheduling/miopen.h"

#include <set>

#include "coordinator/scheduling/lifecycle.h"
#include "coordinator/scheduling/validation.h"
#include "coordinator/store/budgets.h"
#include "coordinator/store/miopen.h"
#include "coordinator/store/rechecks.h"
#include "miopen/logs/commands.h"
#include "spec/kinds/miopen/kind.h"
#include "spec/problem/conv_keys.h"

namespace tunefarm {
namespace {

// A default that is this many times slower than another solver's is not worth hours of search.
constexpr double hopeless_default = 8;
// However small its share of a budget, a search that starts gets time for a few configs.
constexpr Millis shortest_search = std::chrono::seconds{10};

std::optional<std::string> driver_obstacle(const std::string& key) {
  if (Problem::from_key(key).primitive != conv_name) return "of MIOpen's solvers, only those of convolutions are tuned";
  try {
    std::ignore = write_conv_command(from_find_key(key));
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
    const bool is_tuned = offer.may_be_tunable && !settings.find_only;
    outcome.searches.push_back({store::put_solver(tx, *miopen_solver(offer.solver, offer.algorithm)),
                                offer.default_config, offer.time,
                                is_tuned ? std::nullopt : std::optional{store::Stop::complete}});
    if (offer.time) best = std::min(*offer.time, best.value_or(*offer.time));
  }
  for (store::SurveyedSearch& search : outcome.searches) {
    if (settings.stop_early && !search.stop && best && search.default_time > hopeless_default * *best) {
      search.stop = store::Stop::behind;
    }
  }
  if (outcome.obstacles.empty()) outcome.obstacles.emplace_back("none of MIOpen's solvers that were chosen applies");
  return outcome;
}

// Adds each problem's finals, and queues its survey unless MIOpenDriver cannot run it.
void plan_surveys(const Context& context, const store::Unplanned& batch) {
  static const auto placeholder = miopen_solver("MIOpen", miopen_algorithms[0]);
  sql::Transaction& tx = context.tx;
  for (const auto& [problem, key] : batch.problems) {
    if (const std::optional<std::string> obstacle = driver_obstacle(key)) {
      store::add_finals(tx, batch, {.problem = problem, .obstacles = {*obstacle}});
      continue;
    }
    const store::NewSearch survey{.solver = store::put_solver(tx, *placeholder), .state = store::SearchState::draining};
    const FinalsId finals = store::add_finals(tx, batch, {.problem = problem, .searches = {survey}});
    store::queue_job(tx, finals, message::JobKind::survey, {{store::searches_of(tx, finals).at(0).id, ""}});
  }
}

// Queues the job of the most valuable open search, or reuses an earlier one's trials.
std::variant<store::Job, ShardOutcome> queue_miopen_search(const Context& context, Member& /*member*/,
                                                           const WorkSource& source) {
  sql::Transaction& tx = context.tx;
  const std::vector<store::OpenSearch> open = store::open_searches(tx, source.eligible, 1);
  if (open.empty()) return ShardOutcome::nothing;
  const ActiveSearch& search = context.search(open.front().id);
  const store::Search facts = search.facts;
  const std::vector<store::Candidate> candidates{{facts.id, facts.default_config.value()},
                                                 {facts.id, std::string{library_search}}};
  // A claim may come before the tick that stops the searches of a spent budget.
  if (store::budget_share(tx, facts.id).value_or(shortest_search) <= Millis{0}) {
    store::drain_search(tx, facts.id, 0, store::Stop::budget);
  } else {
    store::drain_search(tx, facts.id, candidates.size(), store::Stop::complete);
    if (store::reuse_miopen_search(tx, facts.id, search.equivalents, source.measurer->toolchain_id)) {
      context.cache.forget(facts.id);
    } else {
      store::queue_job(tx, facts.finals, message::JobKind::benchmark, candidates);
    }
  }
  advance_finals(context, facts.finals);
  return ShardOutcome::advanced;
}

void add_miopen_orders(const Context& context, message::Job& job) {
  const ActiveSearch& first = context.search(job.shards.front().search);
  message::MiopenOrders& orders = job.miopen.emplace();
  if (job.kind == message::JobKind::survey) {
    MiopenChoice choice = store::find_miopen_choice(context.tx, first.facts.campaign).value();
    orders = {.solvers = std::move(choice.solvers), .dynamic_only = choice.dynamic_only};
    return;
  }
  for (const message::Shard& shard : job.shards) {
    orders.solvers.push_back(context.search(shard.search).instance.solver().id);
  }
  if (job.kind != message::JobKind::finals) orders.limits = miopen_limits(context, first);
}

bool has_miopen_choice(const Context& context, CampaignId campaign) {
  return store::find_miopen_choice(context.tx, campaign).has_value();
}

}  // namespace

const Provider miopen_provider{has_miopen_choice, plan_surveys, queue_miopen_search, add_miopen_orders};

std::optional<std::string> flaw_in_survey(const std::vector<MiopenOffer>& offers) {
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
        (offer.time && !is_measurement(*offer.time))) {
      return fmt::format("the survey has {} twice, or with an impossible config, time or workspace", offer.solver);
    }
  }
  return std::nullopt;
}

void take_survey(const Context& context, const store::Job& job, const message::Survey& survey) {
  sql::Transaction& tx = context.tx;
  const store::Search facts = store::get_search(tx, job.candidates.front().search);
  const store::SurveyOutcome outcome =
      select_offers(tx, survey.offers, store::find_miopen_choice(tx, facts.campaign).value(),
                    store::get_settings(tx, facts.campaign));
  store::add_spent_time(tx, facts.campaign, survey.spent);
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

MiopenLimits miopen_limits(const Context& context, const ActiveSearch& search) {
  MiopenLimits limits{search.settings.max_configs, search.settings.max_time};
  if (const std::optional<Millis> share = store::budget_share(context.tx, search.facts.id)) {
    const Millis allowed = std::max(*share, shortest_search);
    limits.time = std::min(allowed, limits.time.value_or(allowed));
  }
  return limits;
}

}  // namespace tunefarm
