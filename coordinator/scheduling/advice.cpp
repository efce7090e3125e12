#include "coordinator/scheduling/advice.h"

#include "coordinator/store/budgets.h"
#include "coordinator/store/past_searches.h"

namespace tunefarm {
namespace {

constexpr std::size_t most_priors = 8;
// With fewer, the models keep up, and advice that is asked for early would only know less.
constexpr std::size_t many_consumers = 16;

// Of the launch with the most threads: its block size, its number of blocks, and its dynamic shared memory.
std::vector<double> launch_figures(const Instance& instance, const Config& config) {
  const auto blocks = [](const Launch& launch) {
    return static_cast<double>(launch.grid[0]) * static_cast<double>(launch.grid[1]) *
           static_cast<double>(launch.grid[2]);
  };
  try {
    const std::vector<Launch> launches = instance.program(config).launches;
    if (launches.empty()) return {1, 1, 1};
    const Launch& largest = *std::ranges::max_element(
        launches, {}, [&](const Launch& launch) { return blocks(launch) * static_cast<double>(launch.threads()); });
    return {std::max(1.0, static_cast<double>(largest.threads())), std::max(1.0, blocks(largest)),
            std::max(1.0, static_cast<double>(largest.shared_bytes))};
  } catch (const InputError&) {
    return {1, 1, 1};  // A worker will reject it, with the reason.
  }
}

// Concurrent searches are each other's priors, and reading them all from the store would hold up every worker.
std::vector<Finding> findings_of(const Context& context, SearchId id) {
  const ActiveSearch* active = context.cache.find(id);
  if (active == nullptr || active->board.tried() > store::most_findings) return store::findings(context.tx, id);
  std::vector<Finding> findings = active->board.findings();
  std::ranges::stable_sort(findings, {}, [](const Finding& each) { return each.time.value_or(Millis::max()); });
  return findings;
}

std::vector<Prior> closest_priors(const Context& context, const ActiveSearch& search) {
  const Problem problem = Problem::from_key(search.facts.problem);
  std::vector<std::pair<double, SearchId>> ranked;
  for (const store::RelatedSearch& each : store::related_searches(context.tx, search.facts.id)) {
    ranked.emplace_back(closeness(problem, Problem::from_key(each.problem), each.same_target, each.same_source),
                        each.search);
  }
  std::ranges::sort(ranked, std::greater{});
  std::vector<Prior> priors;
  for (const auto& [how_close, id] : ranked) {
    if (priors.size() == most_priors) break;
    priors.push_back({findings_of(context, id), how_close});
  }
  return priors;
}

AdviceRequest advice_request(const Context& context, ActiveSearch& search, std::size_t count) {
  AdviceRequest request{search.board.findings(), {}, count};
  for (std::string& config : search.proposer.issued_and_queued()) {
    if (!search.board.has_tried(config)) request.pending.push_back(std::move(config));
  }
  // Priors are read again each time the findings double, so that concurrent searches learn from each other.
  if (request.findings.size() >= search.priors_due) {
    request.priors = closest_priors(context, search);
    search.priors_due = std::max<std::size_t>(8, 2 * request.findings.size());
  }
  return request;
}

// False if there is none yet.
bool take_advice(const Context& context, ActiveSearch& search) {
  const std::optional<Advice> advice = search.advisor.take_answer();
  if (!advice) return false;
  store::set_expected_gain(context.tx, search.facts.id, advice->expected_gain);
  if (advice->has_converged && search.settings.stop_early && !advice->configs.empty()) {
    search.has_converged = true;
  } else {
    search.proposer.offer(advice->configs, advice->exhausted);
  }
  return true;
}

// Where configs or workers' time are rationed, a worse config takes the place of a better one, and waiting is free.
bool may_improvise(const ActiveSearch& search, std::size_t consumers) {
  const CampaignSettings& settings = search.settings;
  return consumers >= many_consumers && !settings.max_configs && !settings.max_time && !settings.budget;
}

std::vector<std::string> leading_configs(const Scoreboard& board) {
  constexpr std::size_t most = 8;
  std::vector<Scoreboard::Score> scores = board.scores();
  std::vector<std::string> configs;
  // The best quarter, so that a young search stays random.
  for (std::size_t i = 0; i < std::min(most, scores.size() / 4); ++i) configs.push_back(std::move(scores[i].config));
  return configs;
}

}  // namespace

std::unique_ptr<Model> make_model(const std::shared_ptr<const Solver>& solver, const Problem& problem,
                                  const Target& target, const Space& space, std::uint64_t seed) {
  const auto instance = std::make_shared<const Instance>(solver, problem, target);
  Model::Describe describe;
  if (!solver->program.kernels.empty())
    describe = [instance](const Config& config) { return launch_figures(*instance, config); };
  return std::make_unique<Model>(space, seed, std::move(describe));
}

bool is_held_up(const ActiveSearch& search, std::size_t consumers) {
  return search.advisor.is_slow() && search.proposer.shortage(1) > 0 && !may_improvise(search, consumers);
}

bool refill_proposer(const Context& context, ActiveSearch& search, std::size_t count, std::size_t consumers) {
  Proposer& proposer = search.proposer;
  // One answer can serve several of the workers that wait for it.
  const std::size_t stock = count * std::clamp<std::size_t>(context.roster.working_on(search.facts.id) / 4, 1, 8);
  const auto ask_up_to = [&](std::size_t wanted) {
    if (search.advisor.has_request() || search.has_converged || proposer.shortage(wanted) == 0) return;
    search.advisor.ask(context.model_threads, advice_request(context, search, proposer.shortage(wanted)));
  };
  if (proposer.shortage(count) > 0) ask_up_to(stock);
  if (!take_advice(context, search) && proposer.shortage(count) > 0 && !search.has_converged) {
    if (may_improvise(search, consumers)) {
      proposer.improvise(leading_configs(search.board), proposer.shortage(count));
    } else if (!search.advisor.is_slow()) {
      return false;
    }
    if (proposer.shortage(1) > 0) return false;
  }
  if (consumers >= many_consumers && proposer.shortage(2 * count) > 0) ask_up_to(count + stock);
  return true;
}

}  // namespace tunefarm
